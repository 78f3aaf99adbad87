"""The shape of ICD-9 and ICD-10 codes, and plain names for the psychiatric ones."""

import csv
import re
from pathlib import Path

SHAPES = {
    "icd10": re.compile(r"([A-Z]\d[0-9A-Z])\.?([0-9A-Z]{0,4})", re.ASCII),
    "icd9": re.compile(r"(E\d{3}|V\d{2}|\d{3})\.?(\d{0,2})", re.ASCII),
}

with Path(__file__).with_name("icd_names.csv").open(encoding="utf-8", newline="") as table:
    NAMES = {(row["system"], row["prefix"]): row["name"] for row in csv.DictReader(table)}


def normalised(system: str, code: str) -> str | None:
    """The code in capitals with its dot ("f321" is "F32.1"), or None if the system has no such shape."""
    match = SHAPES[system].fullmatch(code.upper().replace(" ", "").replace(",", "."))
    return match and ".".join(filter(None, match.groups()))


def name_of(system: str, code: str) -> str:
    prefixes = (code[:length] for length in range(len(code), 1, -1))
    return next((NAMES[system, prefix] for prefix in prefixes if (system, prefix) in NAMES), "")
