"""The model's outputs: each factor, then each syndrome with each assertion."""

from ml_engine.codebook import FACTORS, SYNDROMES, Assertion

LABELS = (*FACTORS, *(f"{code}:{assertion}" for code in SYNDROMES for assertion in Assertion))
LABEL_INDEX = {label: index for index, label in enumerate(LABELS)}


def parts_of(label: str) -> tuple[str, Assertion]:
    code, _, assertion = label.partition(":")
    return code, Assertion(assertion or Assertion.PRESENT)


def label_of(code: str, assertion: Assertion) -> str:
    return f"{code}:{assertion}" if code in SYNDROMES else code
