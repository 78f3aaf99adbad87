"""Diagnosis codes, and the table that names and groups the psychiatric ones."""

import csv
from pathlib import Path

from ml_engine.icd import SHAPES, normalised, prefixes_of

__all__ = ["CODES", "SHAPES", "name_of", "normalised", "prefixes_of"]

with Path(__file__).with_name("diagnosis_codes.csv").open(encoding="utf-8", newline="") as table:
    CODES = {(row["system"], row["code"]): row for row in csv.DictReader(table)}


def name_of(system: str, code: str) -> str:
    known = (CODES[system, prefix] for prefix in prefixes_of(system, code) if (system, prefix) in CODES)
    return next((row["name"] for row in known), "")
