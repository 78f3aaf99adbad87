"""The features, as listed in features.csv: each is one measure of one history."""

import csv
from dataclasses import dataclass
from pathlib import Path

from ml_engine.codebook import FACTORS, SYNDROMES, Kind
from ml_engine.crisis.calendar import WEEK

RECENCY = "weeks_since_crisis"
# "Never" is further back than anything, and unlike "this site does not record it" it is not missing.
NEVER = 9999
# No feature reads an older note, so scoring need not load one.
NOTE_MEMORY = 26 * WEEK
TREND_WEEKS = 12
TFIDF, TOPIC = "tfidf", "topic"
MEDICATION, OWN = "medication:", "own:"
ABNORMAL = [code for code, factor in FACTORS.items() if factor.kind == Kind.ABNORMAL]
# The findings that features read. A syndrome counts only where it is present.
FINDING_LABELS = {
    code: factor.label for code, factor in FACTORS.items() if code in ABNORMAL or factor.kind == Kind.HISTORY
} | {code: syndrome.label for code, syndrome in SYNDROMES.items()}


@dataclass(frozen=True)
class Feature:
    name: str
    set: str
    group: str  # The search keeps or drops a group whole.
    history: str
    measure: str
    column: str
    days: int | None
    direction: int  # 1 or -1 where more can only raise, or only lower, the score.
    label: str
    reason: str  # Empty for what is no reason to give a meeting, such as the time of year.


def read_catalogue() -> dict[str, Feature]:
    with Path(__file__).with_name("features.csv").open(encoding="utf-8", newline="") as table:
        rows = list(csv.DictReader(table))
    features = {}
    for row in rows:
        weeks, direction = row.pop("weeks"), int(row.pop("direction"))
        features[row["name"]] = Feature(days=int(weeks) * WEEK if weeks else None, direction=direction, **row)
    return features


FEATURES = read_catalogue()


def named_in(*sets: str) -> list[str]:
    return [name for name, feature in FEATURES.items() if feature.set in sets]


def group_of(name: str) -> str:
    """Concept features are numbered within a model's vocabulary, as `tfidf:7` or `topic:3`."""
    return FEATURES[name].group if name in FEATURES else name.partition(":")[0]
