"""Whether one method is right more often than another on the same items."""

from collections.abc import Sequence

from scipy.stats import binomtest


def mcnemar(first_is_right: Sequence[bool], second_is_right: Sequence[bool]) -> float:
    """The exact two-sided p-value. Only the items on which the two differ count."""
    wins = [first for first, second in zip(first_is_right, second_is_right, strict=True) if first != second]
    return float(binomtest(sum(wins), len(wins)).pvalue) if wins else 1.0
