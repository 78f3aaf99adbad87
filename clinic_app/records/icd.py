"""The shape of ICD-9 and ICD-10 codes, and the table that names and groups the psychiatric ones."""

import csv
import re
from pathlib import Path

SHAPES = {
    "icd10": re.compile(r"([A-Z]\d[0-9A-Z])\.?([0-9A-Z]{0,4})", re.ASCII),
    "icd9": re.compile(r"(E\d{3}|V\d{2}|\d{3})\.?(\d{0,2})", re.ASCII),
}

with Path(__file__).with_name("diagnosis_codes.csv").open(encoding="utf-8", newline="") as table:
    CODES = {(row["system"], row["code"]): row for row in csv.DictReader(table)}


def normalised(system: str, code: str) -> str | None:
    """The code in capitals with its dot ("f321" is "F32.1"), or None if the system has no such shape."""
    if system == "snomed":
        return code if re.fullmatch(r"\d{6,18}", code, re.ASCII) else None
    match = SHAPES[system].fullmatch(code.upper().replace(" ", "").replace(",", "."))
    return match and ".".join(filter(None, match.groups()))


def prefixes_of(system: str, code: str) -> list[str]:
    """The code, then each wider code that holds it. Only ICD codes have a hierarchy in their spelling."""
    return [code[:length] for length in range(len(code), 1, -1)] if system in SHAPES else [code]


def name_of(system: str, code: str) -> str:
    known = (CODES[system, prefix] for prefix in prefixes_of(system, code) if (system, prefix) in CODES)
    return next((row["name"] for row in known), "")
