"""The word lists and tables in data/."""

import csv
import re
from collections import defaultdict
from functools import cache
from pathlib import Path

DATA = Path(__file__).with_name("data")


def lines_of(name: str) -> list[str]:
    lines = (DATA / name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def rows_of(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader(lines_of(name)))


@cache
def wordings() -> dict[str, str]:
    alternatives = defaultdict(list)
    for line in lines_of("cues.txt"):
        name, pattern = line.split(" ", 1)
        alternatives[name].append(pattern)
    return {name: f"(?:{'|'.join(each)})" for name, each in alternatives.items()}


def expanded(pattern: str) -> str:
    """`@name` stands for that cue's wordings, and ` ~ ` for up to three words."""
    pattern = re.sub(r"@(\w+)", lambda cue: expanded(wordings()[cue[1]]), pattern)
    return pattern.replace(" ~ ", r" (?:(?!(?:not?|but|never)\b)[\w'/-]+,? ){0,3}?")


@cache
def cue(name: str) -> re.Pattern[str]:
    """Compiled when first needed, so that the reader starts fast."""
    return re.compile(rf"\b{expanded(f'@{name}')}(?!\w)")
