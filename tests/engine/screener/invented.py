"""Invented ratings, in which psychotic and negative symptoms mark the schizophrenia spectrum."""

import csv

import numpy as np

from ml_engine.screener.bank import shipped_bank
from ml_engine.screener.ratings import SPECTRUM, Person

ITEMS = [
    *("saps1", "saps7", "saps8", "saps14", "saps20", "sans1", "sans7", "sans16", "sans21"),
    *("bprs1", "bprs2", "bprs3", "bprs7", "hamilton1", "hamilton2", "hamilton7", "ymrs1", "ymrs4"),
]
LOW_MOOD = ("bprs3", "hamilton1", "hamilton2", "hamilton7")


def invented_people(seed=0, *, signal=2.0, missing=0.02, **counts):
    chance, spans = np.random.default_rng(seed), shipped_bank().spans
    people = []
    for diagnosis, count in (counts or {"schizophrenia": 24, "schizoaffective": 12, "bipolar": 30}).items():
        for _ in range(count):
            answers = {}
            for item in ITEMS:
                raised = (
                    diagnosis in SPECTRUM
                    if item[0] == "s"
                    else diagnosis == "schizoaffective" and item in LOW_MOOD
                )
                low, high = spans[item]
                value = int(np.clip(round(low + chance.normal(0.7 + signal * raised)), low, high))
                answers[item] = None if chance.random() < missing else value
            people.append(Person(f"p{len(people)}", diagnosis, answers))
    return people


def write_ratings(path, people):
    with path.open("w", newline="") as file:
        table = csv.DictWriter(file, ["person_id", "diagnosis", *ITEMS])
        table.writeheader()
        table.writerows(
            {"person_id": each.id, "diagnosis": each.diagnosis, **each.answers} for each in people
        )
    return path
