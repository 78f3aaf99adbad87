"""The paper's preprocessing, which is an option, and the cutting of sentences into pieces."""

import math
import re
from typing import NamedTuple

from ml_engine.functioning.wordings import lines_of, rows_of

STOP_WORDS = frozenset(" ".join(lines_of("stop_words.txt")).split())
DRUG_GROUPS = {name: row["group"] for row in rows_of("psychotropics.csv") for name in row["names"].split()}
TAG_OR_WORD = re.compile(r"</?[A-Za-z][^<>]{0,200}>|&#?\w{1,8};|(?P<word>[^\W\d_]+(?:['\u2019]t\b)?)")
LONGEST_WHOLE, LONGEST_PIECE = 30, 25  # In words.


class Word(NamedTuple):
    text: str
    start: int
    end: int


def simplified(sentence: str) -> list[list[Word]]:
    """Its pieces, in lower case, without tags, numbers or stop words, and with drugs named by their group."""
    words = [
        Word(found[0].lower(), *found.span()) for found in TAG_OR_WORD.finditer(sentence) if found["word"]
    ]
    kept = (
        [
            word._replace(text=DRUG_GROUPS.get(word.text, word.text))
            for word in piece
            if word.text not in STOP_WORDS
        ]
        for piece in ([words] if len(words) <= LONGEST_WHOLE else in_pieces(words, LONGEST_PIECE))
    )
    return [piece for piece in kept if piece]


def in_pieces(words: list[Word], longest: int) -> list[list[Word]]:
    """As few as will do, and of much the same length."""
    count = math.ceil(len(words) / longest)
    return [words[len(words) * at // count : len(words) * (at + 1) // count] for at in range(count)]


def is_antipsychotic(prescription: str) -> bool:
    return any(
        DRUG_GROUPS.get(word) == "antipsychotic" for word in re.findall("[a-z]+", prescription.lower())
    )
