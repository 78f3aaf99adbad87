"""The fourteen times around an admission, and which contact stands for each."""

from collections.abc import Iterable, Mapping
from datetime import date

from ml_engine.cohorts.rows import Reading

# Each time's day, and the first and last day that may stand for it. No two overlap.
DISTANCES = {
    "1 day": (1, 1, 1),
    "3 days": (3, 2, 4),
    "1 week": (7, 5, 10),
    "2 weeks": (14, 11, 21),
    "1 month": (30, 22, 45),
    "2 months": (60, 46, 90),
    "6 months": (180, 135, 225),
}
TIMES = {f"{name} before": -day for name, (day, _, _) in reversed(DISTANCES.items())} | {
    f"{name} after": day for name, (day, _, _) in DISTANCES.items()
}
TIME_OF = {
    sign * day: f"{name} {side}"
    for name, (_, first, last) in DISTANCES.items()
    for day in range(first, last + 1)
    for sign, side in ((-1, "before"), (1, "after"))
}


def readings_of(patient: int, admitted: date, scores: Mapping[date, int]) -> Iterable[Reading]:
    """For each time, the documented day nearest to it; of two as near, the earlier."""
    nearest: dict[str, tuple[int, date]] = {}
    for day in scores:
        offset = (day - admitted).days
        if time := TIME_OF.get(offset):
            candidate = abs(offset - TIMES[time]), day
            nearest[time] = min(candidate, nearest.get(time, candidate))
    return (Reading(patient, day, admitted, time, scores[day]) for time, (_, day) in nearest.items())
