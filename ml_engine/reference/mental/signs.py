"""A sign is a sentence as these models see it: lower-case words with their spelling mended."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ml_engine.codebook import FACTORS, Factor
from ml_engine.reader.passages import Passage
from ml_engine.reader.spelling import Speller
from ml_engine.reader.tokens import STAND_INS, WORD
from ml_engine.reader.training.examples import Example
from ml_engine.reader.training.lexicon import lexicon_of


@dataclass(frozen=True, slots=True)
class Sign:
    heading: tuple[str, ...]
    body: tuple[str, ...]

    @property
    def words(self) -> tuple[str, ...]:
        """The bar shows where the heading ends, and leaves no sign empty."""
        return (*self.heading, "|", *self.body)


@dataclass(frozen=True, slots=True)
class Labelled:
    """`targets` has a row for each sign and a column for each factor."""

    signs: list[Sign]
    factors: list[Factor]
    targets: np.ndarray

    def rows(self, places: Iterable[int]) -> "Labelled":
        chosen = list(places)
        return Labelled([self.signs[place] for place in chosen], self.factors, self.targets[chosen])

    def columns_of(self, category: str) -> "Labelled":
        columns = [at for at, factor in enumerate(self.factors) if factor.category == category]
        return Labelled(self.signs, [self.factors[at] for at in columns], self.targets[:, columns])

    def of_category(self, category: str) -> "Labelled":
        own = self.columns_of(category)
        return own.rows(np.flatnonzero(own.targets.any(axis=1)))

    @property
    def codes(self) -> list[str]:
        return [factor.code for factor in self.factors]

    @property
    def texts(self) -> list[str]:
        return [" ".join(sign.body) for sign in self.signs]


class SignMaker:
    def __init__(self, examples: Sequence[Example]) -> None:
        speller = Speller(**lexicon_of(examples))
        self.mended = cache(lambda word: STAND_INS.get(word) or speller.mend(word.lower()))

    def __call__(self, passage: Passage | Example) -> Sign:
        heading, body = (WORD.findall(each.rstrip(".")) for each in (passage.heading, passage.text))
        return Sign(tuple(map(self.mended, heading)), tuple(map(self.mended, body)))

    def labelled(self, examples: Sequence[Example], site_factors: Sequence[Factor] = ()) -> Labelled:
        """Each distinct sign once. Of two examples of one sign, the later has the last word."""
        labels = {self(example): example.labels for example in examples}
        used = set().union(*labels.values())
        factors = [factor for factor in (*FACTORS.values(), *site_factors) if factor.code in used]
        column_of = {factor.code: at for at, factor in enumerate(factors)}
        targets = np.zeros((len(labels), len(column_of)), bool)
        for row, codes in enumerate(labels.values()):
            targets[row, [column_of[code] for code in codes if code in column_of]] = True
        return Labelled(list(labels), factors, targets)


def word_bounds(text: str) -> list[tuple[int, int]]:
    """The offsets of each word of a sign's body."""
    return [word.span() for word in WORD.finditer(text.rstrip("."))]
