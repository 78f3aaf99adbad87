"""The rows that the analyses take. Each begins with its patient."""

from datetime import date
from typing import NamedTuple

from ml_engine.cohorts.vectors import Vector


class Reading(NamedTuple):
    """A patient's score at one of the times around their first admission."""

    patient: int
    day: date
    admitted: date
    time: str
    score: int


class Contact(NamedTuple):
    """One vector of a patient who has a single diagnosis."""

    patient: int
    day: date
    diagnosis: str
    # Whether it was fitted: a distinct vector for PCA, a training patient's for regression.
    fitted: bool
    vector: Vector


class Frailty(NamedTuple):
    """The geriatric syndromes in a patient's record."""

    patient: int
    age: int | None
    team: str
    written: list[str]
    coded: list[str]


class Person(NamedTuple):
    """A patient, with their latest note if it has been read."""

    patient: int
    age: int | None
    sex: str
    diagnoses: list[str]
    day: date | None
    vector: Vector | None
