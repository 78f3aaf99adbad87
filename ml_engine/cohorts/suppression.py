"""Hiding counts under five, and any count from which one could be got by subtraction."""

from collections.abc import Sequence

SMALLEST = 5
SUPPRESSED = "suppressed"
Shown = int | str


def is_few(count: int) -> bool:
    """Zero is hidden like any small count, but a difference of zero gives nobody away."""
    return 0 < count < SMALLEST


def alone(count: int) -> Shown:
    return count if count >= SMALLEST else SUPPRESSED


def share_of(count: int, size: int) -> Shown:
    """A count that is shown beside the size of its group."""
    return SUPPRESSED if is_few(size - count) else alone(count)


def parts_of(counts: Sequence[int], sizes: Sequence[int] | None = None) -> list[Shown]:
    """Counts whose sum is known. With `sizes`, each is also shown beside the size of its own group."""
    rests = [size - count for size, count in zip(sizes, counts, strict=True)] if sizes else [0] * len(counts)
    groups = parts_of(sizes) if sizes else counts
    places = sorted(range(len(counts)), key=counts.__getitem__)
    hidden = [at for at in places if counts[at] < SMALLEST or is_few(rests[at]) or groups[at] == SUPPRESSED]
    spare = [at for at in places if at not in hidden]
    while spare and any(is_few(sum(each[at] for at in hidden)) for each in (counts, rests)):
        hidden.append(spare.pop(0))
    return [SUPPRESSED if at in hidden else count for at, count in enumerate(counts)]


def dwindling(counts: Sequence[int]) -> list[Shown]:
    """Counts that never rise. The last matters most, so an earlier one gives way if the two are close."""
    shown: list[Shown] = []
    later = 0
    for count in reversed(counts):
        shown.append(SUPPRESSED if is_few(count - later) else alone(count))
        if shown[-1] != SUPPRESSED:
            later = count
    return shown[::-1]


def percent(count: Shown, size: Shown) -> float | str:
    return 100 * count / size if isinstance(count, int) and isinstance(size, int) else SUPPRESSED
