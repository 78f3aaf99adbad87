"""What training is given, and how its patients are divided. Nothing here needs torch."""

import hashlib
from dataclasses import dataclass, field
from enum import StrEnum, auto

from ml_engine.functioning.cohorts import Criteria
from ml_engine.functioning.estimate import Cohort
from ml_engine.functioning.pieces import READER

FOLDS = 3
FEWEST_OF_EACH_CLASS = 20


class TrainingError(Exception):
    """Why no model can be trained, in words for whoever asked for one."""


@dataclass(frozen=True, slots=True)
class Example:
    patient: int
    text: str
    is_severe: bool
    is_test: bool
    is_form: bool = False
    # The model that would be picked on the note's day, and the one that it trains, if any, with hindsight.
    cohort: Cohort = Cohort.GENERAL
    teaches: Cohort | None = Cohort.GENERAL


class Target(StrEnum):
    SENSITIVITY = auto()
    REFERRAL_RATE = auto()


@dataclass(frozen=True, slots=True)
class Options:
    encoder: str = READER
    fine_tune: bool = False
    every_sentence: bool = False
    try_preprocessing: bool = False  # Measures the paper's against none, and keeps the better.
    epochs: int = 7
    batch_size: int = 16
    learning_rate: float = 5e-5
    target: Target = Target.SENSITIVITY
    target_share: float = 0.8
    criteria: Criteria = field(default_factory=Criteria)


def is_test_patient(patient: int) -> bool:
    """A fixed third, so that no later version is trained on those whom an earlier one was measured on."""
    return int(hashlib.sha256(f"functioning {patient}".encode()).hexdigest(), 16) % 3 == 0
