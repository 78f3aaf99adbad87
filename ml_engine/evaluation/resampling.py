"""How far a figure can be trusted."""

from collections.abc import Callable, Mapping, Sequence
from math import isnan, nan
from random import Random
from typing import TypeVar

import numpy as np

Unit = TypeVar("Unit")


def bootstrap_intervals(
    units: Sequence[Unit], measure: Callable[[Sequence[Unit]], Mapping[str, float]], rounds: int = 1000
) -> dict[str, tuple[float, float]]:
    """The 95% percentile interval of each figure, leaving out resamples in which it is undefined."""
    chance = Random(0)
    resamples = [measure(chance.choices(units, k=len(units))) for _ in range(rounds)]
    intervals = {}
    for name in resamples[0]:
        defined = [figures[name] for figures in resamples if not isnan(figures[name])]
        low, high = np.percentile(defined or [nan], [2.5, 97.5]).tolist()
        intervals[name] = low, high
    return intervals
