"""How well scores put rare outcomes first. A figure that is undefined is NaN."""

from math import nan

import numpy as np
from sklearn.metrics import average_precision_score, precision_recall_curve, roc_auc_score, roc_curve

CURVE_POINTS = 101
# By rank, and finer at the top, which is the part that anyone acts on.
CALIBRATION_EDGES = [0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98]


def has_both(target: np.ndarray) -> bool:
    return bool(target.any() and not target.all())


def areas(target: np.ndarray, score: np.ndarray) -> dict[str, float]:
    if not has_both(target):
        return {"auroc": nan, "auprc": nan}
    return {
        "auroc": float(roc_auc_score(target, score)),
        "auprc": float(average_precision_score(target, score)),
    }


def ranks_within(groups: np.ndarray, score: np.ndarray) -> np.ndarray:
    """0 for each group's highest score. Ties fall at random, so the order of the rows cannot flatter."""
    order = np.lexsort((np.random.default_rng(0).random(len(score)), -score, groups))
    ranks = np.empty(len(score), np.int64)
    ranks[order] = np.arange(len(score)) - np.searchsorted(groups[order], groups[order])
    return ranks


def precision_and_recall(target: np.ndarray, flagged: np.ndarray) -> dict[str, float]:
    hits = (target & flagged).sum()
    return {"precision": share(hits, flagged.sum()), "recall": share(hits, target.sum())}


def share(part: float, whole: float) -> float:
    return float(part / whole) if whole else nan


def threshold_for(target: np.ndarray, score: np.ndarray, specificity: float) -> float:
    """Flagging what lies above it keeps at least that specificity."""
    others = score[~target]
    return float(np.quantile(others, specificity, method="higher")) if len(others) else nan


def classification(target: np.ndarray, flagged: np.ndarray) -> dict[str, float]:
    figures = precision_and_recall(target, flagged)
    return {
        "sensitivity": figures["recall"],
        "specificity": share((~target & ~flagged).sum(), (~target).sum()),
        "precision": figures["precision"],
        "f1": share(2 * (target & flagged).sum(), target.sum() + flagged.sum()),
    }


def curves(target: np.ndarray, score: np.ndarray) -> dict[str, list[list[float]]]:
    """The ROC and precision-recall curves, thinned for plotting: each is its x and its y values."""
    grid = np.linspace(0, 1, CURVE_POINTS)
    false_rate, true_rate, _ = roc_curve(target, score)
    precision, recall, _ = precision_recall_curve(target, score)
    reached = np.searchsorted(recall[::-1], grid[1:])
    return {
        "roc": [grid.tolist(), np.interp(grid, false_rate, true_rate).tolist()],
        "precision_recall": [grid[1:].tolist(), precision[::-1][reached].tolist()],
    }


def calibration_curve(target: np.ndarray, probability: np.ndarray) -> list[list[float]]:
    """The mean probability, and the share that came true, in bands of rising probability."""
    band = np.searchsorted(np.quantile(probability, CALIBRATION_EDGES), probability)
    return [[float(each[band == one].mean()) for one in np.unique(band)] for each in (probability, target)]
