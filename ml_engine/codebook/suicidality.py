"""The 0-4 scale of suicidality documented in a note (GUIDE.md, section 5). It is not a prediction."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

# Highest level first; within a level, the factor that best names it comes first.
LEVELS = {
    "suicidal.attempt": 4,
    "suicidal.plan": 3,
    "suicidal.intent": 2,
    "suicidal.ideation": 1,
    "mood.suicidal": 1,
    "suicidal.passive_death_wish": 1,
}


class Status(StrEnum):
    PRESENT = "present"
    DENIED = "denied"
    NOT_ASSESSED = "not_assessed"
    NOT_DOCUMENTED = "not_documented"


STATUSES = dict.fromkeys(LEVELS, Status.PRESENT) | {
    "suicidal.denied": Status.DENIED,
    "suicidal.not_assessed": Status.NOT_ASSESSED,
}


@dataclass(frozen=True, slots=True)
class Suicidality:
    level: int
    status: Status
    code: str | None  # The factor that decides the level and status.


def suicidality_of(codes: Collection[str]) -> Suicidality:
    for code, status in STATUSES.items():
        if code in codes:
            return Suicidality(LEVELS.get(code, 0), status, code)
    return Suicidality(0, Status.NOT_DOCUMENTED, None)
