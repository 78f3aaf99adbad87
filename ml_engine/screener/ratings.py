"""People's item ratings with their diagnoses: what forms are fitted to and tried on."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import isnan, nan
from pathlib import Path

import numpy as np

from ml_engine.files import InputError
from ml_engine.files.tables import read_rows
from ml_engine.screener.bank import Answers

SPECTRUM = ("schizophrenia", "schizoaffective")
MOOD = ("bipolar", "depression")
DIAGNOSES = SPECTRUM + MOOD
# For each stage, the diagnoses whose probability it gives and those that it sets them against.
STAGES = {"stage1": (SPECTRUM, MOOD), "stage2": (("schizoaffective",), ("schizophrenia",))}
MAX_PEOPLE = 5000

Spans = Mapping[str, tuple[int, int]]


@dataclass(frozen=True)
class Person:
    id: str
    diagnosis: str
    answers: Answers


@dataclass(frozen=True)
class Sample:
    """The people of one stage: a row each, with NaN for a missing rating."""

    spans: Spans
    values: np.ndarray
    positive: np.ndarray

    @classmethod
    def of(cls, people: Sequence[Person], spans: Spans, stage: str) -> "Sample":
        positive, negative = STAGES[stage]
        people = [each for each in people if each.diagnosis in positive + negative]
        values = np.array([[each.answers.get(item) for item in spans] for each in people], dtype=float)
        labels = np.array([each.diagnosis in positive for each in people], dtype=bool)
        return cls(spans, values.reshape(len(people), len(spans)), labels)

    def __len__(self) -> int:
        return len(self.positive)

    @property
    def smaller_group(self) -> int:
        return int(min(self.positive.sum(), (~self.positive).sum()))

    def rows(self, chosen: np.ndarray) -> "Sample":
        return Sample(self.spans, self.values[chosen], self.positive[chosen])

    def answers(self) -> Iterator[Answers]:
        for row in self.values.tolist():
            yield {item: None if isnan(value) else value for item, value in zip(self.spans, row, strict=True)}

    def medians(self) -> np.ndarray:
        lowest = [low for low, _ in self.spans.values()]
        medians = np.ma.median(np.ma.masked_invalid(self.values), axis=0)
        return np.where(np.ma.getmaskarray(medians), lowest, medians.data)


def rated_items(people: Collection[Person], spans: Spans) -> Spans:
    """An item that most people lack says more about who was asked than about their diagnosis."""
    counts = {item: sum(each.answers.get(item) is not None for each in people) for item in spans}
    return {item: span for item, span in spans.items() if 2 * counts[item] > len(people)}


def read_people(path: Path, spans: Spans, *, diagnosed: bool) -> list[Person]:
    """Reads the columns in `spans`. One that the file lacks is missing for everyone."""
    people: dict[str, Person] = {}
    for line, row in read_rows(path, ["person_id", "diagnosis"] if diagnosed else ["person_id"]):
        person_id, diagnosis = row["person_id"].strip(), row.get("diagnosis", "").strip().lower()
        if row.keys().isdisjoint(spans):
            raise InputError(path, f"No column is named after an item, such as {next(iter(spans))}.")
        if not person_id or person_id in people:
            raise InputError(path, "Each row needs a person_id of its own.", line)
        if diagnosed and diagnosis not in DIAGNOSES:
            raise InputError(path, f"The diagnosis must be one of {', '.join(DIAGNOSES)}.", line)
        if diagnosed and len(people) == MAX_PEOPLE:
            raise InputError(path, f"Forms can be fitted to up to {MAX_PEOPLE:,} people.", line)
        try:
            answers = {item: rating(item, row.get(item, ""), span) for item, span in spans.items()}
        except ValueError as error:
            raise InputError(path, str(error), line) from error
        people[person_id] = Person(person_id, diagnosis if diagnosed else "", answers)
    if not people:
        raise InputError(path, "It has no rows of ratings.")
    return list(people.values())


def rating(item: str, cell: str, span: tuple[int, int]) -> float | None:
    if cell.strip().lower() in ("", "na", "n/a"):
        return None
    try:
        value = float(cell)
    except ValueError:
        value = nan
    if not span[0] <= value <= span[1]:
        raise ValueError(f"{item} must be a number from {span[0]} to {span[1]}, or empty if it is missing.")
    return value
