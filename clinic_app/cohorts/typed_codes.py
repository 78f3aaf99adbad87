"""Diagnosis codes as a protocol writes them: F32.1, F2, 296.2x, F32.*, F20-F29."""

import re

from django.core.exceptions import ValidationError

from clinic_app.records import icd

THROUGH = re.compile(r"\s*(?:(?<!\.)[-\N{EN DASH}\N{EM DASH}]|\bto\b)\s*(?=[A-Z]?\d)", re.IGNORECASE)
ANY_ENDING = re.compile(r"(?<=\d)[.xX*%-]+$")
WIDEST_RANGE = 200


def codes_in(text: str) -> list[str]:
    """Each tidied. A range stays one entry, as F20-F29."""
    words = THROUGH.sub("~", text).split()
    return [tidy(word) for word in words if word.lower() != "or"]


def tidy(word: str) -> str:
    first, is_range, last = word.partition("~")
    start = tidy_code(first)
    if not is_range:
        return start
    if start[0].isalpha() and last[:1].isdigit():  # F20-29
        last = start[0] + last
    both = f"{start}-{tidy_code(last)}"
    if not covered_by(both):
        raise ValidationError(
            f"“{both}” is not a range such as F20-F29 or 296.2-296.3: both ends need the same letter and"
            f" length, in order, with at most {WIDEST_RANGE} codes from one to the other."
        )
    return both


def tidy_code(typed: str) -> str:
    code = ANY_ENDING.sub("", typed)
    if re.fullmatch(r"[A-Za-z][0-9]", code):
        return code.upper()
    # E880 is a fall in ICD-9 and would be E88.0 in ICD-10, which is typed with its dot.
    for system in ("icd9", "icd10", "snomed"):
        if tidied := icd.normalised(system, code):
            return tidied
    raise ValidationError(f"“{typed}” is not the shape of a code such as F32.1, F2, 296.2 or F20-F29.")


def covered_by(entry: str) -> list[str]:
    """The codes that a tidied entry stands for; none, for a range that makes no sense."""
    first, is_range, last = entry.partition("-")
    if not is_range:
        return [entry]
    shape, last_shape = (re.sub(r"\d", "{}", each) for each in (first, last))
    low, high = (re.sub(r"\D", "", each) for each in (first, last))
    if shape != last_shape or int(high) - int(low) >= WIDEST_RANGE:
        return []
    return [shape.format(*str(each).zfill(len(low))) for each in range(int(low), int(high) + 1)]
