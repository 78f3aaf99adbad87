"""Which words are negated, uncertain or about someone else, by the reach of cue words (as in ConText)."""

import csv
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ml_engine.reader.tokens import WORD

WORDS_REACHED_BEFORE, WORDS_REACHED_AFTER = 4, 20

Cue = tuple[tuple[str, ...], str, str]  # Its words, its attribute and the side that it reaches to.


def read_cues() -> dict[str, list[Cue]]:
    """By first word, longest first. A cue with no attribute ends the reach of others, and one that reaches
    nowhere hides a shorter cue: "no change in" is no denial."""
    cues = defaultdict(list)
    table = Path(__file__).with_name("context.csv").read_text(encoding="utf-8").splitlines()
    for row in csv.DictReader(table):
        for wording in row["wordings"].split(";"):
            words = tuple(WORD.findall(wording))
            cues[words[0]].append((words, row["attribute"], row["reaches"]))
    return {first: sorted(each, key=lambda cue: -len(cue[0])) for first, each in cues.items()}


CUES = read_cues()


def attributes_of(words: Sequence[str]) -> list[tuple[str, ...]]:
    """For each lower-case word, any of "negated", "uncertain" and "other_person"."""
    attributes: list[tuple[str, ...]] = [()] * len(words)
    cues = cues_in(words)
    stops = [start for start, _, attribute, _ in cues if not attribute]
    for start, end, attribute, reaches in cues:
        if reaches == "after":
            reach = range(end, min(len(words), end + WORDS_REACHED_AFTER, *(at for at in stops if at >= end)))
        elif reaches == "before":
            reach = range(max(0, start - WORDS_REACHED_BEFORE, *(at for at in stops if at < start)), start)
        else:
            continue
        for at in reach:
            if attribute not in attributes[at]:
                attributes[at] += (attribute,)
    return attributes


def cues_in(words: Sequence[str]) -> list[tuple[int, int, str, str]]:
    found, done = [], 0
    for start, word in enumerate(words):
        for wording, attribute, reaches in CUES.get(word, ()):
            if start >= done and tuple(words[start : start + len(wording)]) == wording:
                done = start + len(wording)
                found.append((start, done, attribute, reaches))
    return found
