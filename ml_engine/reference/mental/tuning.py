"""Choose a method's settings by the micro F1 of signs that it was not trained on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import precision_recall_curve
from sklearn.model_selection import KFold

from ml_engine.evaluation.rankings import classification
from ml_engine.reference.mental.signs import Labelled, Sign

FOLDS = 5

Settings = dict[str, Any]
Scorer = Callable[[Sequence[Sign]], np.ndarray]  # From 0 to 1, with a column for each code.
Split = tuple[Sequence[int], Sequence[int]]


@dataclass(frozen=True, slots=True)
class Method:
    fit: Callable[[Labelled, Settings], Scorer]
    grid: Sequence[Settings]
    cut: float | None = None  # Chosen with the settings, unless the method fixes it.


@dataclass(frozen=True, slots=True)
class Trial:
    settings: Settings
    cut: float
    f1: float
    targets: np.ndarray
    scores: np.ndarray


def folds(data: Labelled) -> list[Split]:
    return list(KFold(FOLDS, shuffle=True, random_state=0).split(data.targets))


def best_trial(method: Method, data: Labelled, splits: Sequence[Split]) -> Trial:
    return max((trial(method, settings, data, splits) for settings in method.grid), key=lambda each: each.f1)


def trial(method: Method, settings: Settings, data: Labelled, splits: Sequence[Split]) -> Trial:
    scores = np.vstack(
        [method.fit(data.rows(seen), settings)(data.rows(held).signs) for seen, held in splits]
    )
    targets = np.vstack([data.rows(held).targets for _, held in splits])
    cut = method.cut or best_cut(targets, scores)
    f1 = classification(targets.ravel(), scores.ravel() >= cut)["f1"]
    return Trial(settings, cut, f1, targets, scores)


def best_cut(targets: np.ndarray, scores: np.ndarray) -> float:
    """The one cut for all factors that gives the highest micro F1, midway to the next lower score."""
    if not targets.any():
        return 0.5
    precision, recall, cuts = precision_recall_curve(targets.ravel(), scores.ravel())
    best = np.argmax((precision * recall / np.maximum(precision + recall, 1e-9))[:-1])
    return float(cuts[max(0, best - 1) : best + 1].mean())
