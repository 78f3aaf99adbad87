"""95% intervals that stay honest at the edges: 3 right out of 3 is not a certainty."""

from math import isnan, nan, sqrt

import numpy as np

Z = 1.959964
Interval = tuple[float, float]
UNKNOWN = nan, nan


def wilson(part: float, whole: float) -> Interval:
    if not whole or isnan(part):
        return UNKNOWN
    middle, half = part + Z**2 / 2, Z * sqrt(part * (whole - part) / whole + Z**2 / 4)
    return max(0.0, (middle - half) / (whole + Z**2)), min(1.0, (middle + half) / (whole + Z**2))


def f1_interval(f1: float, cases: int) -> Interval:
    """F1 is 2J / (1 + J), where J is the share of hits among the `cases` that either side names."""
    if isnan(f1):
        return UNKNOWN
    low, high = wilson(cases * f1 / (2 - f1), cases)
    return 2 * low / (1 + low), 2 * high / (1 + high)


def auroc_interval(auroc: float, positives: int, negatives: int) -> Interval:
    """The true areas from which the one observed is within Z of Hanley and McNeil's standard error."""
    if isnan(auroc):
        return UNKNOWN
    area = np.linspace(0, 1, 2001)
    ties = (positives - 1) * (1 - area) / (2 - area) + (negatives - 1) * area / (1 + area)
    variance = area * (1 - area) * (1 + ties) / (positives * negatives)
    plausible = np.append(area[(auroc - area) ** 2 <= Z**2 * variance], auroc)
    return float(plausible.min()), float(plausible.max())


def wider(first: Interval, second: Interval) -> Interval:
    return float(np.fmin(first[0], second[0])), float(np.fmax(first[1], second[1]))
