from itertools import product

import pytest

from ml_engine.reader.training.examples import parse_line

OPENINGS = ["He", "She", "The patient", "Today she", "This week he", "Mr X", "At home she", "Lately he"]
STATEMENTS = [
    "{feels depressed=mood.depressed}",
    "{is sad and low=mood.depressed}",
    "{feels anxious=mood.anxious}",
    "{is nervous and worried=mood.anxious}",
    "{has insomnia=sleep.insomnia}",
    "{has nightmares=sleep.nightmares}",
    "{fell=falls:present} in the kitchen",
    "denies {falls=falls:negated}",
    "uses {a walker=walking_difficulty:present}",
    "takes aspirin",
    "works as a baker",
    "drives to the shops",
]


@pytest.fixture(scope="session")
def tiny():
    return [parse_line(f"|{opening} {statement}.|") for opening, statement in product(OPENINGS, STATEMENTS)]
