"""Diagnosis codes that are written in a note, and the syndromes that they stand for."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

from ml_engine import icd
from ml_engine.codebook import Assertion
from ml_engine.reader.evidence import Finding
from ml_engine.reader.passages import Passage
from ml_engine.reference.notes import Verdict

# A code or a decimal number is one token.
TOKEN = re.compile(r"[^\W_]*\d\.\d[^\W_]*|[A-Z]\d\d\.[^\W_]+|[^\W_]+|\S")

SYNDROME_OF = {
    (row["system"], prefix): row["syndrome"]
    for row in csv.DictReader(Path(__file__).with_name("codes.csv").read_text(encoding="utf-8").splitlines())
    for prefix in row["prefixes"].split()
}


def readings_of(token: str) -> list[tuple[str, str]]:
    """Each system that has a code of this shape, with that code. A whole number is seldom meant as one."""
    codes = ((system, icd.normalised(system, token)) for system in icd.SHAPES if not token.isdigit())
    return [(system, code) for system, code in codes if code]


def syndrome_coded(token: str) -> str | None:
    keys = ((system, p) for system, code in readings_of(token) for p in icd.prefixes_of(system, code))
    return next((SYNDROME_OF[key] for key in keys if key in SYNDROME_OF), None)


def codes_only(passages: Sequence[Passage]) -> list[Verdict]:
    return [
        Verdict(
            [
                Finding(syndrome, Assertion.PRESENT, *token.span(), 1.0)
                for token in TOKEN.finditer(passage.text)
                if (syndrome := syndrome_coded(token[0]))
            ]
        )
        for passage in passages
    ]
