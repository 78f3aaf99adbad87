"""Whether one score's AUROC differs from another's on the same rows."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import nan

import numpy as np
from scipy.stats import norm, rankdata

from ml_engine.evaluation.rankings import share
from ml_engine.evaluation.resampling import bootstrap_intervals

Scores = Mapping[str, np.ndarray]


def delong(target: np.ndarray, scores: Scores) -> dict[tuple[str, str], float]:
    """Two-sided p-values for every pair. DeLong's test takes the rows to be independent."""
    placed = {name: placements(target, score) for name, score in scores.items()}
    p_values = {}
    for first, second in combinations(scores, 2):
        differences = [a - b for a, b in zip(placed[first], placed[second], strict=True)]
        variance = sum(each.var(ddof=1) / len(each) if len(each) > 1 else nan for each in differences)
        gain = abs(differences[0].mean())
        p_values[first, second] = float(2 * norm.sf(gain / variance**0.5) if variance else gain == 0)
    return p_values


def placements(target: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each case the share of controls below it, and for each control the share of cases above it."""
    ranks = rankdata(score)
    cases = (ranks[target] - rankdata(score[target])) / (~target).sum()
    return cases, 1 - (ranks[~target] - rankdata(score[~target])) / target.sum()


def clustered_intervals(
    target: np.ndarray, scores: Scores, clusters: np.ndarray, rounds: int
) -> dict[str, tuple[float, float]]:
    """95% intervals from resampling whole clusters: for each AUROC, and as "b - a" for each difference."""
    names, cluster = np.unique(clusters, return_inverse=True)
    cases, controls = cluster[target], cluster[~target]
    # Sorted once, so that a resample costs only a weighted sum.
    prepared = {}
    for name, score in scores.items():
        order = np.argsort(score[~target])
        below, up_to = (score[~target][order].searchsorted(score[target], side) for side in ("left", "right"))
        prepared[name] = controls[order], below, up_to

    def measure(drawn: Sequence[int]) -> dict[str, float]:
        times = np.bincount(drawn, minlength=len(names))
        aurocs = {}
        for name, (ordered, below, up_to) in prepared.items():
            passed = np.append(0, np.cumsum(times[ordered]))
            wins = times[cases] @ (passed[below] + passed[up_to]) / 2
            aurocs[name] = share(wins, times[cases].sum() * passed[-1])
        return aurocs | {f"{b} - {a}": aurocs[b] - aurocs[a] for a, b in combinations(scores, 2)}

    return bootstrap_intervals(range(len(names)), measure, rounds)
