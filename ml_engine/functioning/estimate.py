"""A note's estimate. Offsets are in the note as it was written."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple

from ml_engine.functioning.weighing import THRESHOLD, Sign, severe_probability


class Cohort(StrEnum):
    GENERAL = auto()
    BIPOLAR = auto()
    SCHIZOPHRENIA = auto()


class Heat(NamedTuple):
    start: int
    end: int
    share: float  # Of the note's greatest.


class Learnt(NamedTuple):
    """What a site's hierarchical model made of the note."""

    probability: float
    threshold: float
    cohort: Cohort
    heat: list[Heat]


@dataclass(frozen=True, slots=True)
class Estimate:
    signs: list[Sign]
    learnt: Learnt | None = None

    @property
    def severe_probability(self) -> float | None:
        """None where the note says too little."""
        return self.learnt.probability if self.learnt else severe_probability(self.signs)

    @property
    def is_severe(self) -> bool | None:
        if (probability := self.severe_probability) is None:
            return None
        return probability >= (self.learnt.threshold if self.learnt else THRESHOLD)
