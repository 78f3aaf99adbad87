"""Synthetic notes from a service with its own abbreviations, slang and jargon, labelled by sentence."""

import tomllib
from collections.abc import Sequence
from random import Random
from typing import TypeVar

from benchmarks.lesson_sets import FOLDER, lesson_of
from ml_engine.reader.labels import parts_of
from ml_engine.reader.training.examples import Example
from ml_engine.teaching import Lesson, Mark

STYLE = tomllib.loads((FOLDER / "local_style.toml").read_text(encoding="utf-8"))
SENTENCES_A_NOTE = 12
# The shares of a note's sentences.
MIXTURE = {
    "ordinary": 0.42,
    "stock": 0.18,
    "errands": 0.22,
    "affirming": 0.12,
    "denying": 0.05,
    "elsewhere": 0.01,
}

Item = TypeVar("Item")


class Service:
    def __init__(self, ordinary: Sequence[Example], seed: int) -> None:
        self.ordinary, self.chance = ordinary, Random(seed)
        self.terms = self.chance.sample(STYLE["terms"], len(STYLE["terms"]))

    def notes(self, count: int) -> list[list[Lesson]]:
        return [[self.sentence() for _ in range(SENTENCES_A_NOTE)] for _ in range(count)]

    def sentence(self) -> Lesson:
        (kind,) = self.chance.choices(list(MIXTURE), list(MIXTURE.values()))
        if kind == "ordinary":
            return lesson_of(self.pick(self.ordinary))
        term, affirmed, denied = self.pick(self.terms)
        words = {slot: self.pick(STYLE[slot]) for slot in ("jargon", "who", "when")}
        text = self.pick(STYLE[kind]).format(term=term, name=self.pick(STYLE["names"]), **words)
        label = {"affirming": affirmed, "denying": denied}.get(kind)
        if kind == "elsewhere" and ":" in affirmed:
            label = affirmed.replace("present", "other_person" if "sister has" in text else "hypothetical")
        return Lesson("", text[0].upper() + text[1:], (Mark(*parts_of(label)),) if label else ())

    def pick(self, items: Sequence[Item]) -> Item:
        """Zipf's law, with a head as flat as a vocabulary's."""
        return self.chance.choices(items, [1 / (rank + 3) for rank in range(len(items))])[0]
