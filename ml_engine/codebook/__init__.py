"""The vocabulary: 241 mental-state factors and 10 geriatric syndromes. GUIDE.md says how they are applied."""

import csv
import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path

CODE = re.compile(r"\b[a-z]+[._][a-z_]+")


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


@dataclass(frozen=True)
class Factor:
    index: int
    code: str
    category: str
    label: str
    kind: Kind
    definition: str

    @cached_property
    def explanation(self) -> str:
        """The definition, with other factors' names in place of their codes."""

        def name(code: re.Match[str]) -> str:
            other = FACTORS.get(code[0]) or FACTORS.get(f"{self.code.partition('.')[0]}.{code[0]}")
            return f"“{other.label}”" if other else code[0]

        return CODE.sub(name, self.definition)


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
