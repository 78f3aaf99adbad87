"""The paper's experiment: each category's signs alone, judged as its amount of data allows."""

from dataclasses import dataclass
from enum import StrEnum
from statistics import fmean

import numpy as np

from ml_engine.evaluation.rankings import areas, classification, has_both
from ml_engine.reference.mental.signs import Labelled
from ml_engine.reference.mental.tuning import Method, Settings, best_trial, folds, trial
from ml_engine.reference.sentences import held_out

SIGNS_TO_HOLD_OUT, SIGNS_TO_CROSS_VALIDATE = 500, 50


class Basis(StrEnum):
    HELD_OUT = "held-out fifth"
    CROSS_VALIDATION = "cross-validation only"
    TRAINING = "training figures only"


@dataclass(frozen=True, slots=True)
class Outcome:
    """Accuracy is the share of signs with every factor right. The next three are means over factors."""

    signs: int
    basis: Basis
    settings: Settings
    accuracy: float
    precision: float
    recall: float
    f1: float
    aurocs: dict[str, float]


def study(method: Method, data: Labelled) -> Outcome:
    if len(data.signs) >= SIGNS_TO_HOLD_OUT:
        basis, (seen, test) = Basis.HELD_OUT, map(data.rows, held_out(data.texts, one_in=5))
        chosen = best_trial(method, seen, folds(seen))
        targets, scores = test.targets, method.fit(seen, chosen.settings)(test.signs)
    elif len(data.signs) >= SIGNS_TO_CROSS_VALIDATE:
        basis, chosen = Basis.CROSS_VALIDATION, best_trial(method, data, folds(data))
        targets, scores = chosen.targets, chosen.scores
    else:
        everything = range(len(data.signs))
        basis, chosen = Basis.TRAINING, trial(method, method.grid[0], data, [(everything, everything)])
        targets, scores = chosen.targets, chosen.scores
    given = scores >= chosen.cut
    by_factor = [classification(t, g) for t, g in zip(targets.T, given.T, strict=True) if t.any()]
    precision, recall, f1 = (
        fmean(np.nan_to_num([each[name] for each in by_factor]))
        for name in ("precision", "sensitivity", "f1")
    )
    aurocs = {
        code: areas(target, score)["auroc"]
        for code, target, score in zip(data.codes, targets.T, scores.T, strict=True)
        if has_both(target)
    }
    accuracy = float((given == targets).all(axis=1).mean())
    return Outcome(len(data.signs), basis, chosen.settings, accuracy, precision, recall, f1, aurocs)
