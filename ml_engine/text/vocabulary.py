"""The word lists and section names that lie beside this file."""

import csv
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Section:
    name: str  # Short, since the model reads it before every sentence.
    is_short: bool  # What follows such a section unheaded is rarely part of it.
    wording: re.Pattern[str]


def lines_of(name: str) -> list[str]:
    return Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()


TITLES = frozenset(lines_of("titles.txt"))  # Never end a sentence.
ABBREVIATIONS = frozenset(lines_of("abbreviations.txt"))  # End one only before a capital.
JOINING_WORDS = frozenset(lines_of("joining_words.txt"))  # A line that ends in one goes on.
ANSWERS = frozenset(lines_of("answers.txt"))  # Mean nothing without the line above.
SUBHEADINGS = frozenset(lines_of("subheadings.txt"))  # Belong to the section above, however they are set.

QUALIFIER = "(?:(?:brief|current|pertinent|relevant|significant|initial) )?"
SECTIONS = [
    Section(row["name"], row["reach"] == "short", re.compile(f"{QUALIFIER}(?:{row['wording']})"))
    for row in csv.DictReader(lines_of("sections.csv"))
]


def normal_form(label: str) -> str:
    return " ".join(label.lower().strip("#*_=:. \t").split())


@lru_cache(maxsize=4096)
def section_named(label: str) -> Section | None:
    wording = normal_form(label)
    return next((section for section in SECTIONS if section.wording.fullmatch(wording)), None)
