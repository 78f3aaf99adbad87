"""The questionnaire's accuracy and speed: `python -m benchmarks.screener RATINGS_FOLDER`."""

import json
import resource
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from ml_engine.screener.bank import SAFETY, shipped_bank
from ml_engine.screener.formset import SHIPPED_FORMS, Audience, FormSet
from ml_engine.screener.interview import Interview
from ml_engine.screener.ratings import SPECTRUM, Person, read_people
from ml_engine.screener.simulation import simulate
from ml_engine.screener.training import train

MANAGE = [sys.executable, str(Path(__file__).parent.parent / "manage.py")]


def accuracy(people: list[Person], splits: int, seed: int) -> dict[str, float]:
    """Stage 1 over plain random halves, with everything fitted inside the training half."""
    chance = np.random.default_rng(seed)
    aucs, lengths, branching = [], [], []
    for _ in range(splits):
        shuffled = [people[index] for index in chance.permutation(len(people))]
        training, test = shuffled[: len(people) // 2], shuffled[len(people) // 2 :]
        forms = FormSet.from_text(train(training, shipped_bank(), source="").to_text())
        results = [simulate(forms, person)["stage1"] for person in test]
        truth = [person.diagnosis in SPECTRUM for person in test]
        aucs.append(roc_auc_score(truth, [each["probability"] for each in results]))
        lengths += [len(each["asked"]) for each in results]
        branching.append(len({tuple(each["asked"]) for each in results}))
    return {
        "mean_auc": float(np.mean(aucs)),
        "standard_deviation": float(np.std(aucs, ddof=1)),
        "mean_items": float(np.mean(lengths)),
        "most_items": max(lengths),
        "mean_paths": float(np.mean(branching)),
        "fewest_paths": min(branching),
    }


def whole_sessions(people: list[Person]) -> dict[str, Any]:
    """Items in a session with the shipped forms, counting the psychosis and mood checks but not safety."""
    forms = FormSet.from_text(SHIPPED_FORMS.read_text())
    figures = {}
    for audience in Audience:
        lengths = []
        for person in people:
            answers: dict[str, float | None] = {SAFETY: 0}
            while item := Interview(shipped_bank(), forms, answers, audience=audience).pending:
                answers[item] = person.answers[item]
            lengths.append(len(answers) - 1)
        figures[audience.value] = {"mean_items": float(np.mean(lengths)), "most_items": max(lengths)}
    return figures


def training_time(ratings: Path) -> dict[str, float]:
    with TemporaryDirectory() as folder:
        started = perf_counter()
        subprocess.run([*MANAGE, "screener_train", ratings, "--out", Path(folder, "forms.json")], check=True)
        wall = perf_counter() - started
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return {"wall_s": wall, "cpu_s": used.ru_utime + used.ru_stime}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="Holds ratings.csv.")
    parser.add_argument("--splits", type=int, default=200)
    parser.add_argument("--seed", type=int, default=2718)
    options = parser.parse_args()
    ratings = options.folder / "ratings.csv"
    people = read_people(ratings, shipped_bank().spans, diagnosed=True)
    figures = {
        "screener_train": training_time(ratings),
        "stage1": accuracy(people, options.splits, options.seed),
        "whole_sessions": whole_sessions(people),
    }
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
