"""The one function that describes patient-weeks, for training and for scoring."""

from collections.abc import Sequence

import numpy as np

from ml_engine.crisis import concepts
from ml_engine.crisis.calendar import WEEK
from ml_engine.crisis.catalogue import FEATURES, NEVER, Feature
from ml_engine.crisis.episodes import HALF_LIFE
from ml_engine.crisis.histories import Histories
from ml_engine.crisis.history import History, Rows
from ml_engine.crisis.modelfile import Vocabulary

YEAR = 365.2425
# A trend sets the last four weeks against the rest of its window.
LATELY = 4 * WEEK
FROM_NOTES = ("abnormal:", "syndrome:", "suicidality")


def feature_table(
    histories: Histories, rows: Rows, names: Sequence[str], vocabulary: Vocabulary | None = None
) -> np.ndarray:
    """A column for each name, from what was known at each cut-off. What the site lacks is NaN."""
    table = np.empty((len(rows), len(names)), np.float32, order="F")
    wants_concepts = vocabulary and any(name not in FEATURES for name in names)
    of_concepts = concepts.columns(histories, rows, vocabulary) if vocabulary and wants_concepts else {}
    for position, name in enumerate(names):
        table[:, position] = (
            measured(histories, rows, FEATURES[name]) if name in FEATURES else of_concepts[name]
        )
    return table


def measured(histories: Histories, rows: Rows, feature: Feature) -> np.ndarray:
    if not feature.history:
        wave = np.sin if feature.measure == "sine" else np.cos
        return wave(2 * np.pi * rows.cutoff / YEAR)
    history = histories[feature.history]
    if feature.history.startswith(FROM_NOTES):
        # Without a note that has been read, nothing is known: that is not a normal examination.
        notes = histories["notes"]
        return np.where(notes.total(rows, feature.days) > 0, measure(history, rows, feature, notes), np.nan)
    return np.where(rows.cutoff >= history.kept_since, measure(history, rows, feature, history), np.nan)


def measure(history: History, rows: Rows, feature: Feature, occasions: History) -> np.ndarray:
    """A mean is over `occasions`: the ratings themselves or, for findings, all the notes."""
    days = feature.days
    match feature.measure:
        case "count" | "count_events":
            return history.total(rows, days, counted=feature.measure == "count_events")
        case "ever":
            return history.latest(rows) >= 0
        case "since":
            weeks = np.floor((rows.cutoff - history.last(rows, feature.column or "day")) / WEEK)
            return np.nan_to_num(weeks.clip(0), nan=NEVER)
        case "elapsed":
            return days_since_end(history, rows) / WEEK / history.last(rows, feature.column)
        case "fading":
            weight = 0.5 ** (days_since_end(history, rows) / HALF_LIFE)
            return np.nan_to_num(history.last(rows, feature.column) * weight)
        case "years":
            return np.floor((rows.cutoff - history.last(rows, "day") + 0.75) / YEAR)
        case "last":
            value = history.last(rows, feature.column)
            return np.where(history.last(rows, "day") > rows.cutoff - days, value, np.nan) if days else value
    total, count = history.total(rows, days), occasions.total(rows, days, counted=True)
    if feature.measure == "mean":
        return ratio(total, count)
    late_total, late_count = history.total(rows, LATELY), occasions.total(rows, LATELY, counted=True)
    return ratio(late_total, late_count) - ratio(total - late_total, count - late_count)


def days_since_end(history: History, rows: Rows) -> np.ndarray:
    return (rows.cutoff - history.last(rows, "end")).clip(0)


def ratio(total: np.ndarray, count: np.ndarray) -> np.ndarray:
    return total / np.where(count > 0, count, np.nan)
