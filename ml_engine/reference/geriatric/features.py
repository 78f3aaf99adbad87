"""What the conditional random field is told about each token."""

from collections.abc import Collection, Sequence
from enum import StrEnum
from functools import lru_cache
from pathlib import Path

import snowballstemmer
from textblob.en import parser

from ml_engine.reference.context import attributes_of
from ml_engine.reference.geriatric.codes import readings_of, syndrome_coded

UNITS = frozenset(Path(__file__).with_name("units.txt").read_text(encoding="utf-8").split())
STEMMER = snowballstemmer.stemmer("english")


class Feature(StrEnum):
    """Each is added to the basic features. The first four are the enhanced ones, and the rest the context."""

    IS_CODE = "is a code"
    IS_UNIT = "is a unit"
    ATTRIBUTES = "attributes"
    STEM = "stem"
    SECTION = "section"
    CODE_LIST = "code list"
    CODE_LIST_AFTER = "code list afterwards"


def features_of(heading: str, tokens: Sequence[str], added: Collection[Feature]) -> list[list[str]]:
    tagged = [("", "edge"), *parser.find_tags(tokens), ("", "edge")]
    section = [f"section={word}" for word in heading.split()] if Feature.SECTION in added else []
    own = frozenset(added)
    rows = [
        [
            *basic(*tagged[at], "-1:"),
            *basic(*tagged[at + 1], ""),
            *basic(*tagged[at + 2], "+1:"),
            *enhanced(token, own),
            *section,
        ]
        for at, token in enumerate(tokens)
    ]
    if Feature.ATTRIBUTES in added:
        for row, attributes in zip(rows, attributes_of([token.lower() for token in tokens]), strict=True):
            row += attributes
    return rows


@lru_cache(maxsize=200_000)
def basic(token: str, tag: str, place: str) -> list[str]:
    shapes = {"numeric": token.replace(".", "").isdigit(), "upper": token.isupper(), "title": token.istitle()}
    names = [f"word={token.lower()}", f"tag={tag}", *(name for name, holds in shapes.items() if holds)]
    return [place + name for name in names]


@lru_cache(maxsize=100_000)
def enhanced(token: str, added: frozenset[Feature]) -> list[str]:
    syndrome = syndrome_coded(token)
    values = {
        Feature.IS_CODE: "code" if readings_of(token) else "",
        Feature.IS_UNIT: "unit" if token.lower() in UNITS else "",
        Feature.STEM: f"stem={stem_of(token.lower())}",
        Feature.CODE_LIST: f"codes={syndrome}" if syndrome else "",
    }
    return [value for feature, value in values.items() if value and feature in added]


@lru_cache(maxsize=100_000)
def stem_of(word: str) -> str:
    return STEMMER.stemWord(word)
