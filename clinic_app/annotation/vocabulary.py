"""The labels that an expert can give, and the category of each."""

from collections.abc import Collection, Iterable
from typing import Any

from clinic_app.annotation.labels import Span, label_of
from clinic_app.core.errors import Refusal
from clinic_app.vocabulary.selectors import current_factors, factor_named
from ml_engine.codebook import SYNDROMES, Assertion

SYNDROMES_CATEGORY = "Geriatric syndromes"
NO_CATEGORY = "No category"
SYNDROME_LABELS = frozenset(label_of(code, how) for code in SYNDROMES for how in Assertion)
MAX_SPANS = 5000


def offered_labels(synthetic: bool) -> set[str]:
    return {*current_factors(synthetic), *SYNDROME_LABELS}


def category_of(label: str) -> str:
    return SYNDROMES_CATEGORY if label in SYNDROME_LABELS else factor_named(label).category


def check_labels(labels: Iterable[str], known: Collection[str]) -> None:
    for label in labels:
        if label not in known:
            raise Refusal(f"“{label[:80]}” is not in the codebook, or has been retired.")


def spans_in(rows: Any) -> list[Span]:
    """From JSON: a list of [start, end, label]."""
    if not isinstance(rows, list) or len(rows) > MAX_SPANS:
        raise Refusal(f"Give a list of up to {MAX_SPANS:,} labels.")
    if not all(isinstance(row, list) and list(map(type, row)) == [int, int, str] for row in rows):
        raise Refusal("Each label needs whole numbers for its start and end, and a code.")
    return [Span(*row) for row in rows]


def check_spans(spans: Collection[Span], text: str, known: Collection[str]) -> None:
    check_labels((span.label for span in spans), known)
    for start, end, _ in spans:
        if not 0 <= start < end <= len(text):
            raise Refusal(f"{start} to {end} is not a stretch of this note's {len(text):,} characters.")


def check_score(value: Any) -> None:
    if value is not None and (type(value) is not int or not 1 <= value <= 100):
        raise Refusal("A rating or GAF is a whole number from 1 to 100.")
