"""Asking what was known of a patient at a cut-off, for millions of cut-offs at once.

Every question is a binary search on (patient, day known), so nothing later can reach an answer.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from ml_engine.crisis.calendar import OPEN

DAY_BITS = 22
DAYS_BEFORE_EPOCH = 1 << 20


def keys_of(patient: ArrayLike, day: ArrayLike) -> np.ndarray:
    """One number that sorts by patient and then by day."""
    return (np.asarray(patient, np.int64) << DAY_BITS) + (np.asarray(day, np.int64) + DAYS_BEFORE_EPOCH)


@dataclass(frozen=True)
class Rows:
    """Patients at cut-offs, sorted by patient and then cut-off. A cut-off is the end of its day."""

    patient: np.ndarray
    cutoff: np.ndarray

    def __len__(self) -> int:
        return len(self.patient)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Rows":
        return Rows(self.patient[chosen], self.cutoff[chosen])

    @cached_property
    def keys(self) -> np.ndarray:
        return keys_of(self.patient, self.cutoff)


class History:
    """Things of one kind that happened on a `day` and were `known` from another, each with a `value`."""

    def __init__(self, events: pl.DataFrame, source: pl.DataFrame | None = None) -> None:
        """`source` is the wider table whose first entry shows that the site records such things."""
        if "value" not in events.columns:
            events = events.with_columns(value=1)
        self.events = events.sort("patient", "known", "day", maintain_order=True)
        first_known = (events if source is None else source)["known"].to_numpy()
        self.kept_since = int(first_known.min(initial=OPEN))
        self._patient, self._day, self._known = (
            self.events[c].to_numpy() for c in ("patient", "day", "known")
        )
        self._keys = keys_of(self._patient, self._known)
        self._sums: dict[tuple[int, bool], tuple[np.ndarray, np.ndarray]] = {}

    def total(self, rows: Rows, days: int | None = None, *, counted: bool = False) -> np.ndarray:
        """The sum of the values (or, `counted`, their number) in the last so many days, or ever."""
        return self._gone_by(rows, -OPEN, counted) - self._gone_by(rows, days or OPEN, counted)

    def _gone_by(self, rows: Rows, days: int, counted: bool) -> np.ndarray:
        """A running sum of what is both known and so many days old. Earlier patients' share cancels out."""
        if (days, counted) not in self._sums:
            values = np.ones(len(self._keys)) if counted else self.events["value"].to_numpy()
            keys = keys_of(self._patient, np.clip(self._day + days, self._known, OPEN))
            order = np.argsort(keys, kind="stable")
            self._sums[days, counted] = keys[order], np.append(0, np.cumsum(values[order], dtype=np.float64))
        keys, sums = self._sums[days, counted]
        return sums[np.searchsorted(keys, rows.keys, "right")]

    def latest(self, rows: Rows) -> np.ndarray:
        """The position in `events` of the latest to have happened among those known, or -1."""
        happened = keys_of(self._patient, self._day)
        is_newest = np.flatnonzero(happened == np.maximum.accumulate(happened))
        found = np.append(-1, is_newest)[np.searchsorted(self._keys[is_newest], rows.keys, "right")]
        return np.where(np.append(self._patient, -1)[found] == rows.patient, found, -1)

    def last(self, rows: Rows, column: str) -> np.ndarray:
        """That column of the latest event, or NaN."""
        return np.append(self.events[column].cast(pl.Float64).to_numpy(), np.nan)[self.latest(rows)]
