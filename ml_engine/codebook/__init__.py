"""The vocabulary: 241 mental-state factors and 10 geriatric syndromes. GUIDE.md says how they are applied."""

import csv
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path


class Kind(StrEnum):
    ABNORMAL = "abnormal"
    HISTORY = "history"
    NORMAL = "normal"
    NEUTRAL = "neutral"


class Assertion(StrEnum):
    """What a note says of a syndrome. Where mentions differ, the first in this order stands for the note."""

    PRESENT = "present"
    NEGATED = "negated"
    HYPOTHETICAL = "hypothetical"
    OTHER_PERSON = "other_person"


@dataclass(frozen=True, slots=True)
class Factor:
    index: int
    code: str
    category: str
    label: str
    kind: Kind
    definition: str


@dataclass(frozen=True, slots=True)
class Syndrome:
    code: str
    label: str
    definition: str


def rows_of(name: str) -> list[dict[str, str]]:
    with Path(__file__).with_name(name).open(encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table))


FACTORS = {
    row["code"]: Factor(
        int(row["index"]), row["code"], row["category"], row["label"], Kind(row["kind"]), row["definition"]
    )
    for row in rows_of("sa_factors.csv")
}
CATEGORIES = tuple(dict.fromkeys(factor.category for factor in FACTORS.values()))
SYNDROMES = {row["code"]: Syndrome(**row) for row in rows_of("syndromes.csv")}
