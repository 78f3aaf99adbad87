from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

UNKNOWN = "Not recorded"


class AgeBands:
    def __init__(self, starts: Sequence[int]) -> None:
        between = (f"{start} to {following - 1}" for start, following in pairwise(starts))
        self.starts = starts
        self.names = [f"Under {starts[0]}", *between, f"{starts[-1]} and over", UNKNOWN]

    def of(self, age: int | None) -> str:
        return UNKNOWN if age is None else self.names[bisect_right(self.starts, age)]
