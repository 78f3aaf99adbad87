"""Symptom scores from an SA vector, as scores.toml defines them."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ml_engine.codebook.suicidality import STATUSES, Status, suicidality_of
from ml_engine.cohorts.vectors import IN_ORDER, NUMBERS, Vector


@dataclass(frozen=True)
class Score:
    label: str
    items: dict[str, list[str]]
    absent: list[str]
    core: list[str]
    prompt_at: int
    expected_in: list[str]
    assessment: str

    @cached_property
    def item_of(self) -> dict[int, str]:
        return {NUMBERS[code]: item for item, codes in self.items.items() for code in codes}

    @property
    def codes(self) -> list[str]:
        return [*self.absent, *(code for codes in self.items.values() for code in codes)]

    def items_in(self, vector: Vector) -> set[str]:
        return {self.item_of[number] for number in vector if number in self.item_of}

    def of(self, vector: Vector) -> int | None:
        """None where the notes say nothing either way."""
        if items := self.items_in(vector):
            return len(items)
        return 0 if any(NUMBERS[code] in vector for code in self.absent) else None

    def departs_from(self, diagnoses: Iterable[str], vector: Vector) -> bool:
        """Whether the picture is marked, and none of these diagnosis codes would account for it."""
        items = self.items_in(vector)
        is_marked = len(items) >= self.prompt_at and not items.isdisjoint(self.core)
        return is_marked and not any(code.startswith(tuple(self.expected_in)) for code in diagnoses)


class SuicidalityLevel:
    label = "Suicidality"
    codes = list(STATUSES)

    def of(self, vector: Vector) -> int | None:
        """0 only where it is denied."""
        found = suicidality_of([IN_ORDER[number - 1].code for number in vector])
        return found.level if found.status in (Status.PRESENT, Status.DENIED) else None


SCORES = {
    name: Score(**given)
    for name, given in tomllib.loads(Path(__file__).with_name("scores.toml").read_text("utf-8")).items()
}
Measure = Score | SuicidalityLevel
MEASURED: dict[str, Measure] = {"suicidality": SuicidalityLevel(), **SCORES}
