"""The shape of ICD-9 and ICD-10 codes."""

import re

SHAPES = {
    "icd10": re.compile(r"([A-Z]\d[0-9A-Z])\.?([0-9A-Z]{0,4})", re.ASCII),
    "icd9": re.compile(r"(E\d{3}|V\d{2}|\d{3})\.?(\d{0,2})", re.ASCII),
}


def normalised(system: str, code: str) -> str | None:
    """The code in capitals with its dot ("f321" is "F32.1"), or None if the system has no such shape."""
    if system == "snomed":
        return code if re.fullmatch(r"\d{6,18}", code, re.ASCII) else None
    match = SHAPES[system].fullmatch(code.upper().replace(" ", "").replace(",", "."))
    return match and ".".join(filter(None, match.groups()))


def prefixes_of(system: str, code: str) -> list[str]:
    """The code, then each wider code that holds it. Only ICD codes have a hierarchy in their spelling."""
    return [code[:length] for length in range(len(code), 1, -1)] if system in SHAPES else [code]
