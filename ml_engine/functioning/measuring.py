"""Thresholds, and a model's figures beside the day-one estimate's on the same notes."""

from collections.abc import Callable, Mapping, Sequence
from math import isnan
from pathlib import Path
from typing import Any

import numpy as np

from ml_engine.evaluation.auroc_tests import clustered_intervals
from ml_engine.evaluation.rankings import areas, classification, curves, has_both
from ml_engine.functioning.estimate import Cohort, Estimate
from ml_engine.functioning.examples import Example, Options, Target, TrainingError
from ml_engine.functioning.hierarchical import HierarchicalModel
from ml_engine.reader import Reader

FEWEST_FOR_OWN_THRESHOLD = 10  # Of each class.
OTHER_THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
NOTES_PER_STEP = 100
RESAMPLES = 1000


def threshold_for(severe: np.ndarray, probability: np.ndarray, target: Target, share: float) -> float:
    """Flagging what reaches it finds that share of the severe notes, or refers that share of all."""
    among = probability[severe] if target == Target.SENSITIVITY else probability
    return round(float(np.sort(among)[::-1][int(np.ceil(share * len(among) - 1e-9)) - 1]), 4)


def thresholds_for(
    examples: Sequence[Example], out_of_fold: np.ndarray, cohorts: list[Cohort], options: Options
) -> dict[Cohort, float]:
    """From cross-validation, so that the test set has no say in them."""
    severe, scored = np.array([each.is_severe for each in examples]), ~np.isnan(out_of_fold)
    picked = np.array([each.cohort if each.cohort in cohorts else Cohort.GENERAL for each in examples])
    thresholds = {}
    for cohort in cohorts:
        own = scored & (picked == cohort)
        rows = own if min(severe[own].sum(), (~severe[own]).sum()) >= FEWEST_FOR_OWN_THRESHOLD else scored
        thresholds[cohort] = threshold_for(
            severe[rows], out_of_fold[rows], options.target, options.target_share
        )
    return thresholds


def estimates_of(
    examples: Sequence[Example], reader: Reader, report: Callable[[float], None]
) -> list[Estimate]:
    found: dict[Example, Estimate] = {}
    for first in range(0, len(examples), NOTES_PER_STEP):
        report(first / len(examples))
        for are_forms in (False, True):
            step = [each for each in examples[first : first + NOTES_PER_STEP] if each.is_form == are_forms]
            analyses = reader.analyses(
                [each.text for each in step], [each.cohort for each in step], are_forms
            )
            found |= {each: analysis.functioning for each, analysis in zip(step, analyses, strict=True)}
    return [found[each] for each in examples]


def figures_on(
    test: Sequence[Example],
    reader_folder: Path,
    models: Mapping[str, HierarchicalModel],
    report: Callable[[float], None],
) -> dict[str, Any]:
    """Each model reads the notes as a worker would. Intervals come from resampling patients."""
    made = {
        name: estimates_of(test, Reader(reader_folder, functioning=each), report)
        for name, each in models.items()
    }
    made["day_one"] = [Estimate(each.signs) for each in made["model"]]
    rows = [at for at, each in enumerate(made["model"]) if each.severe_probability is not None]
    severe = np.array([test[at].is_severe for at in rows], bool)
    if not has_both(severe):
        raise TrainingError("Too few of the test set's notes say enough for an estimate.")
    order = sorted(made, key=lambda name: name == "model")
    scores = {name: np.array([made[name][at].severe_probability for at in rows]) for name in order}
    flags = {name: np.array([made[name][at].is_severe for at in rows]) for name in order}
    patients = np.array([test[at].patient for at in rows])
    picked = np.array([learnt.cohort if (learnt := made["model"][at].learnt) else "" for at in rows])
    intervals = clustered_intervals(severe, scores, patients, RESAMPLES)

    def measured(name: str, among: np.ndarray) -> dict[str, Any]:
        auc = areas(severe[among], scores[name][among])["auroc"]
        return {"auc": None if isnan(auc) else auc} | at_threshold(severe[among], flags[name][among])

    every = np.ones(len(rows), bool)
    return {
        "notes": len(rows),
        "severe": int(severe.sum()),
        "patients": len(set(patients)),
        "without_estimate": len(test) - len(rows),
        "overall": {
            name: measured(name, every)
            | {"interval": intervals[name], "roc": curves(severe, scores[name])["roc"]}
            for name in order
        },
        "gain_over": {name: intervals[f"model - {name}"] for name in order[:-1]},
        "cohorts": {
            cohort: {"threshold": threshold, "notes": int((picked == cohort).sum())}
            | {name: measured(name, picked == cohort) for name in order}
            for cohort, threshold in models["model"].thresholds.items()
        },
        "thresholds": [
            {"threshold": each} | at_threshold(severe, scores["model"] >= each) for each in OTHER_THRESHOLDS
        ],
    }


def at_threshold(severe: np.ndarray, flagged: np.ndarray) -> dict[str, float | None]:
    """Accuracy is as on balanced classes, like the paper's: the mean of sensitivity and specificity."""
    figures = classification(severe, flagged)
    figures["accuracy"] = (figures["sensitivity"] + figures["specificity"]) / 2
    figures["referral_rate"] = float(flagged.mean()) if len(flagged) else np.nan
    return {name: None if isnan(value) else value for name, value in figures.items()}
