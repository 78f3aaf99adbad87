"""One row for each patient-week that can be learned from, and whether a crisis began in the next four."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ml_engine.crisis.calendar import A_SUNDAY, HORIZON, OPEN, WEEK
from ml_engine.crisis.episodes import episodes_of, joined
from ml_engine.crisis.events import Events
from ml_engine.crisis.history import History, Rows
from ml_engine.crisis.records import Records


@dataclass(frozen=True)
class Weeks:
    rows: Rows
    target: np.ndarray
    onset: np.ndarray  # For a row whose target is true, the day on which that crisis began.

    def __getitem__(self, chosen: np.ndarray) -> "Weeks":
        return Weeks(self.rows[chosen], self.target[chosen], self.onset[chosen])

    @property
    def crises(self) -> int:
        """Up to four rows foresee each."""
        foreseen = Rows(self.rows.patient[self.target], self.onset[self.target])
        return len(np.unique(foreseen.keys))


def records_reach(records: Records, today: int) -> int:
    """The last day with any visit. What follows is not covered, however long ago it was."""
    days = np.concatenate([records.visits[column].drop_nulls().to_numpy() for column in ("day", "end")])
    return int(days[days <= today].max(initial=-OPEN))


def first_contacts(records: Records) -> pl.DataFrame:
    contacts = pl.concat(each.select("patient", "day") for each in (records.visits, records.notes))
    return contacts.group_by("patient").agg(first=pl.min("day"))


def covered_spells(records: Records) -> pl.DataFrame:
    """Unbroken time with any team, from the first contact on. History from before the first period counts."""
    spells = joined(records.periods.with_columns(pl.col("end").fill_null(OPEN)), within=1)
    is_first = pl.col("day") == pl.min("day").over("patient")
    return (
        spells.join(first_contacts(records), on="patient")
        .with_columns(day=pl.when(is_first).then("first").otherwise(pl.max_horizontal("day", "first")))
        .join(records.patients.select("patient", pl.col("death").fill_null(OPEN)), on="patient")
        .sort("patient", "day")
    )


def outcomes(events: Events, rows: Rows) -> tuple[Weeks, np.ndarray]:
    """What truly followed each row, whenever it was entered, and for which rows that can be told."""
    onsets = History(episodes_of(events.crises).with_columns(known="day"))
    onset = onsets.last(Rows(rows.patient, rows.cutoff + HORIZON), "day")
    weeks = Weeks(rows, onset > rows.cutoff, np.nan_to_num(onset).astype(np.int32))
    # After a death there is nothing more to see; after leaving there may be.
    seen_to = pl.when(pl.col("death") <= pl.col("end")).then(OPEN).otherwise("end")
    spells = History(covered_spells(events.records).with_columns(known="day", seen_to=seen_to))
    return weeks, weeks.target | (rows.cutoff + HORIZON <= spells.last(rows, "seen_to"))


def labelled_weeks(events: Events, today: int) -> Weeks:
    """Weeks end on Sundays. Left out: weeks in crisis, out of care, or with an outcome that is not known."""
    last_cutoff = records_reach(events.records, today) - HORIZON
    last_day = pl.min_horizontal(pl.col("end") - 1, pl.col("death") - 1, last_cutoff)
    first_sunday = pl.col("day") + (A_SUNDAY - pl.col("day")) % WEEK
    sundays = pl.int_ranges(first_sunday, last_day + 1, WEEK, dtype=pl.Int32)
    table = covered_spells(events.records).select("patient", cutoff=sundays).explode("cutoff").drop_nulls()
    weeks, is_known = outcomes(events, Rows(table["patient"].to_numpy(), table["cutoff"].to_numpy()))
    episodes = History(episodes_of(events.crises).with_columns(known="day"))
    in_crisis = episodes.last(weeks.rows, "end") > weeks.rows.cutoff - WEEK
    return weeks[is_known & ~in_crisis]


def tally(target: np.ndarray, listed: np.ndarray) -> dict[str, int]:
    """How often a list was right, in plain counts."""
    return {
        "listed": int(listed.sum()),
        "listed_crises": int((listed & target).sum()),
        "unlisted": int((~listed).sum()),
        "unlisted_crises": int((~listed & target).sum()),
    }
