"""Joining crisis events into episodes: as they truly were, and as they looked on each day."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import itemgetter
from statistics import median
from typing import Any, NamedTuple

import polars as pl

from ml_engine.crisis.calendar import OPEN, WEEK
from ml_engine.crisis.records import DAY, ID, NUMBER

USUAL_GAPS = 3
HALF_LIFE = 104 * WEEK
STATE = {"patient": ID, "known": DAY, "end": DAY, "visit": ID} | dict.fromkeys(
    ["length", "events", "gap", "usual_gap", "load"], NUMBER
)
ONSETS = {"patient": ID, "known": DAY, "day": DAY, "value": NUMBER, "visit": ID}


def joined(spans: pl.DataFrame, within: int) -> pl.DataFrame:
    """Merges each patient's spans of `day` to `end` that start within so many days of an earlier end."""
    reach = pl.col("end").cum_max().shift().over("patient")
    run = (pl.col("day") > reach + within).fill_null(True).cum_sum()
    runs = spans.sort("patient", "day").group_by("patient", run=run, maintain_order=True)
    return runs.agg(pl.min("day"), pl.max("end")).drop("run")


def episodes_of(crises: pl.DataFrame) -> pl.DataFrame:
    """An episode starts with an event that follows a full week without one."""
    return joined(crises, within=WEEK)


class Episode(NamedTuple):
    day: int
    end: int
    events: int
    visit: int | None


def as_known(crises: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Replays events in the order in which they became known, since a late entry can join two episodes.

    Returns each patient's state after each piece of news, and a ledger of onsets: +1 when one appears, and
    -1 when it turns out to be part of an earlier episode.
    """
    lasts = pl.col("end_known") > pl.col("known")
    began = crises.with_columns(
        end=pl.when(lasts).then("day").otherwise("end"), events=1, opened=lasts.cast(DAY)
    )
    ended = crises.filter(lasts, pl.col("end_known") < OPEN).with_columns(
        known="end_known", events=0, opened=-1
    )
    news = pl.concat([began, ended], how="vertical_relaxed")
    columns = ["patient", "known", "day", "end", "events", "visit", "opened"]
    states: list[tuple[Any, ...]] = []
    onsets: list[tuple[Any, ...]] = []
    for patient, rows in groupby(news.select(columns).sort(columns).iter_rows(), itemgetter(0)):
        replay(patient, rows, states, onsets)
    return (
        pl.DataFrame(states, STATE, orient="row").with_columns(day="known"),
        pl.DataFrame(onsets, ONSETS, orient="row"),
    )


def replay(patient: int, news: Iterator[tuple[Any, ...]], states: list[Any], onsets: list[Any]) -> None:
    episodes: list[Episode] = []
    still_open = 0
    for _, known, day, end, events, visit, opened in news:
        still_open += opened
        touched = [each for each in episodes if each.day <= end + WEEK and day <= each.end + WEEK]
        parts = [*touched, Episode(day, end, events, visit)]
        latest = max(parts, key=itemgetter(1))
        merged = Episode(min(p.day for p in parts), latest.end, sum(p.events for p in parts), latest.visit)
        episodes = sorted([merged, *(each for each in episodes if each not in touched)], key=itemgetter(0))
        onsets += [(patient, known, each.day, -1, merged.visit) for each in touched]
        onsets.append((patient, known, merged.day, 1, merged.visit))

        last = episodes[-1]
        gaps = [(later.day - earlier.end) / WEEK for earlier, later in pairwise(episodes[-USUAL_GAPS - 1 :])]
        rhythm = (gaps[-1], median(gaps)) if gaps else (None, None)
        load = sum(0.5 ** ((last.end - each.day) / HALF_LIFE) for each in episodes)
        until = OPEN if still_open else last.end
        states.append(
            (patient, known, until, last.visit, last.end - last.day + 1, last.events, *rhythm, load)
        )
