"""Multiclass logistic regression from a day's vector to the patient's diagnosis."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from random import Random

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, balanced_accuracy_score, roc_auc_score

from ml_engine.cohorts.matrices import common_factors, matrix_of
from ml_engine.cohorts.phenotypes import patients_by_diagnosis
from ml_engine.cohorts.report import Cell, Heading, Report, Table, TooFew
from ml_engine.cohorts.resemblance import Profile
from ml_engine.cohorts.rows import Contact
from ml_engine.cohorts.suppression import SMALLEST
from ml_engine.cohorts.vectors import IN_ORDER, has_symptoms
from ml_engine.evaluation.resampling import bootstrap_intervals

HELD_OUT = 0.2
FEWEST_PATIENTS = round(SMALLEST / HELD_OUT)
MOST_PATIENTS = 2000
TOP = 10
OVERALL = [
    Heading("accuracy", "Accuracy", "percent"),
    Heading("balanced_accuracy", "Balanced accuracy", "percent"),
    Heading("low", "95% interval from", "percent"),
    Heading("high", "to", "percent"),
]
BY_DIAGNOSIS = [
    Heading("diagnosis", "Diagnosis"),
    Heading("fitted", "Patients fitted", "count"),
    Heading("held_out", "Held out", "count"),
    Heading("sensitivity", "Days recognised", "percent"),
    Heading("auroc", "AUROC", "decimal"),
]
FACTORS = [
    Heading("diagnosis", "Diagnosis"),
    Heading("direction", "Direction"),
    Heading("code", "Code"),
    Heading("factor", "Factor"),
    Heading("weight", "Weight", "decimal"),
]


def sampled(patients: Iterable[int]) -> list[int]:
    """Of one diagnosis's patients, as many as the fit needs."""
    ordered = sorted(patients)
    return Random(0).sample(ordered, min(len(ordered), MOST_PATIENTS))


def prepared(contacts: Iterable[Contact]) -> list[Contact]:
    """Keeps the days with symptoms, and holds out a fifth of each diagnosis's patients."""
    kept = [each for each in contacts if has_symptoms(each.vector)]
    held_out: set[int] = set()
    for name, size in patients_by_diagnosis(kept).items():
        patients = sorted({each.patient for each in kept if each.diagnosis == name})
        held_out.update(Random(1).sample(patients, round(HELD_OUT * size)))
    return [each._replace(fitted=each.patient not in held_out) for each in kept]


def analyse(contacts: Sequence[Contact], diagnoses: Iterable[str]) -> tuple[Report, Profile]:
    sizes = patients_by_diagnosis(contacts)
    if short := [name.lower() for name in diagnoses if sizes.get(name, 0) < FEWEST_PATIENTS]:
        raise TooFew(
            f"The symptom profile needs {FEWEST_PATIENTS} patients with each single diagnosis and a note that"
            f" documents symptoms. This cohort has too few with {' or '.join(short)}."
        )
    patients, _, labels, fitted, vectors = zip(*contacts, strict=True)
    owners, named, training, matrix = (
        np.array(patients),
        np.array(labels),
        np.array(fitted),
        matrix_of(vectors),
    )
    model = LogisticRegression(class_weight="balanced", max_iter=1000).fit(matrix[training], named[training])
    names = model.classes_.tolist()
    truth, chances = named[~training], model.predict_proba(matrix[~training])
    guesses = model.classes_[chances.argmax(axis=1)]

    # Whole percentages, and no count of days: the number of mistakes is often under five.
    shares = [accuracy_score(truth, guesses), balanced_accuracy_score(truth, guesses)]
    overall = [round(100 * each) for each in (*shares, *interval_of(owners[~training], truth, guesses))]
    held = patients_by_diagnosis(each for each in contacts if not each.fitted)
    by_diagnosis = [
        [
            name,
            sizes[name] - held[name],
            held[name],
            round(100 * np.mean(guesses[truth == name] == name)),
            round(float(roc_auc_score(truth == name, chances[:, at])), 3),
        ]
        for at, name in enumerate(names)
    ]
    common = common_factors(matrix[training], owners[training])
    factors = [
        row for name, weights in zip(names, model.coef_, strict=True) for row in top(name, weights, common)
    ]
    tables = [
        Table.of(
            "accuracy",
            "Accuracy on held-out patients",
            "Over the days with an abnormal finding of the 20% of patients who were held out. Balanced"
            " accuracy is 33% by chance; its interval comes from resampling those patients 1,000 times.",
            OVERALL,
            [overall],
        ),
        Table.of(
            "diagnoses",
            "By diagnosis",
            f"Patients with one of the three diagnoses and no conflicting one, at most {MOST_PATIENTS:,}"
            " of each, drawn at random. AUROC is for that diagnosis against the other two.",
            BY_DIAGNOSIS,
            by_diagnosis,
        ),
        Table.of(
            "factors",
            "Factors for and against each diagnosis",
            "Weights of a multinomial logistic regression (L2 penalty, C = 1, diagnoses weighted equally)"
            f" from a day's 241 factors. Factors of fewer than {SMALLEST} patients are not listed.",
            FACTORS,
            factors,
        ),
    ]
    codes = [factor.code for factor in IN_ORDER]
    profile = Profile(
        dict(zip(names, model.intercept_.tolist(), strict=True)),
        {
            name: dict(zip(codes, row, strict=True))
            for name, row in zip(names, model.coef_.tolist(), strict=True)
        },
    )
    _, balanced, low, high = overall
    summary = f"On held-out patients, balanced accuracy is {balanced}% ({low} to {high}; chance is 33%)."
    return Report(summary, tables), profile


def interval_of(owners: np.ndarray, truth: np.ndarray, guesses: np.ndarray) -> tuple[float, float]:
    days = Counter(zip(owners.tolist(), truth.tolist(), strict=True))
    right = Counter(owners[truth == guesses].tolist())

    def balanced(patients: Sequence[tuple[int, str]]) -> dict[str, float]:
        seen: Counter[str] = Counter()
        recognised: Counter[str] = Counter()
        for patient, name in patients:
            seen[name] += days[patient, name]
            recognised[name] += right[patient]
        return {"balanced": sum(recognised[name] / seen[name] for name in seen) / len(seen)}

    return bootstrap_intervals(list(days), balanced)["balanced"]


def top(name: str, weights: np.ndarray, columns: list[int]) -> Iterator[list[Cell]]:
    for direction, sign in (("for", 1), ("against", -1)):
        strongest = sorted(((sign * weights[at], at) for at in columns), reverse=True)[:TOP]
        for strength, at in strongest:
            if strength > 0:
                yield [name, direction, IN_ORDER[at].code, IN_ORDER[at].label, float(weights[at])]
