"""What a site counts as a crisis event."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

DEFAULTS = tomllib.loads(Path(__file__).with_name("definition.toml").read_text(encoding="utf-8"))
CODE_OR_RANGE = re.compile(r"[A-Z\d]\d[\dA-Z.]{0,6}(-[A-Z\d]\d[\dA-Z.]{0,6})?", re.ASCII)


@dataclass(frozen=True)
class Definition:
    admissions: bool
    crisis_contacts: bool
    emergency_contacts: bool
    unnamed_services: bool
    psychiatric_words: list[str]  # With none, every service counts as psychiatric.
    intervention_words: list[str]
    routine_words: list[str]
    acute_codes: list[str]
    suicide_codes: list[str]

    def counts_visit(self, kind: str, service: str) -> bool:
        if kind == "crisis":
            return self.crisis_contacts
        wanted = {"inpatient": self.admissions, "emergency": self.emergency_contacts}.get(kind, False)
        return wanted and self.is_psychiatric(service)

    def is_psychiatric(self, service: str) -> bool:
        if not service:
            return self.unnamed_services
        return not self.psychiatric_words or mentions(service, self.psychiatric_words)

    def counts_intervention(self, name: str) -> bool:
        return mentions(name, self.intervention_words) and not mentions(name, self.routine_words)

    def is_acute(self, code: str) -> bool:
        return is_among(code, self.acute_codes)

    def suggests_suicide(self, code: str) -> bool:
        return is_among(code, self.suicide_codes)


DEFAULT = Definition(**DEFAULTS)


def mentions(text: str, words: list[str]) -> bool:
    return any(re.search(rf"(?<![^\W_]){re.escape(word)}", text, re.IGNORECASE) for word in words)


def is_among(code: str, listed: list[str]) -> bool:
    """Each listed code stands for all that begin with it, and `X60-X84` for a range of such."""
    code = code.replace(".", "").upper()
    ranges = (each.replace(".", "").partition("-") for each in listed)
    return any(
        low <= code[: len(low)] and code[: len(high or low)] <= (high or low) for low, _, high in ranges
    )
