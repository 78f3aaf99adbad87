"""The Global Assessment of Functioning score that a note states for the patient now."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import pairwise

from ml_engine.reader.analysis import StatedGaf
from ml_engine.reader.cues import CUES, says
from ml_engine.text import Sentence

NAME = re.compile(r"(?i)\b(?:m?gaf|axis\s+(?:v|5)|global\s+assessment\s+of\s+function(?:ing)?)(?![a-z])")
SCORE = re.compile(
    r"""(?ix)
    (?<![\d.]) (?<!\d[/-]) (?P<low>\d{1,3})
    (?: \s* (?:-|\u2013|to) \s* (?P<high>\d{1,3}) )?
    (?: \s?/\s? (?:100|\d\d) )?                       # Out of 100, or the best of the past year.
    (?! \d | [./-]\d | \s* (?:mg|%|years?|months?|weeks?|days?|points?|st|nd|rd|th)\b )
    """
)
CLAUSE_BREAK = re.compile(r"(?i)[,;(\n]|\b(?:and|with|to|but|while)\b")
# In characters: how far scores may lie from the name, and the words that date a score from the score.
REACH, FIRST_SCORE_REACH, DATING_REACH = 120, 50, 25


class Standing(IntEnum):
    ON_ADMISSION = 1
    UNDATED = 2
    CURRENT = 3


def stated_gaf(text: str, sentences: Sequence[Sentence]) -> StatedGaf | None:
    """The score with the highest standing, and among equals the last."""
    if not NAME.search(text):
        return None
    scores = [score for sentence in sentences for score in scores_in(text, sentence)]
    return max(reversed(scores), key=lambda score: score[0])[1] if scores else None


def scores_in(text: str, sentence: Sentence) -> Iterator[tuple[Standing, StatedGaf]]:
    name = NAME.search(text, sentence.start, sentence.end)
    if not name and not NAME.search(sentence.label):
        return
    start = name.end() if name else sentence.start
    end = min(sentence.end, start + REACH)
    if other := CUES["other_measure"].search(text[start:end].lower()):
        end = start + other.start()
    scores = list(SCORE.finditer(text, start, end))
    if not scores or scores[0].start() - start > FIRST_SCORE_REACH:
        return
    if says(text[start : scores[0].start()], "no_score"):
        return
    opening = max(sentence.start, name.start() - DATING_REACH) if name else start
    cuts = [last_break(text, opening, name.start() if name else start)]
    cuts += [last_break(text, score.end(), following.start()) for score, following in pairwise(scores)]
    for score, (left, right) in zip(scores, pairwise([*cuts, end]), strict=True):
        before, after = text[left : score.start()], text[score.end() : right][:DATING_REACH]
        low, high = int(score["low"]), int(score["high"] or score["low"])
        # "From 30 to 55" is a change and not a band.
        is_change = low != high and before.rstrip().lower().endswith("from")
        value = high if is_change else (low + high) // 2
        standing = Standing.CURRENT if is_change else standing_of(before, after, sentence.section)
        if standing and 1 <= value <= 100:
            yield standing, StatedGaf(value, score.start(), score.end(), sentence.start, sentence.end)


def standing_of(before: str, after: str, section: str) -> Standing | None:
    if says(f"{before} {after}", "score_is_current"):
        return Standing.CURRENT
    if not NAME.search(before) or says(f"{before} {after.partition(',')[0]}", "score_is_not_current"):
        return None
    is_early = section == "admission" or says(f"{before} {after}", "score_is_early")
    return Standing.ON_ADMISSION if is_early else Standing.UNDATED


def last_break(text: str, start: int, end: int) -> int:
    """The words between two scores divide here."""
    return max((found.start() for found in CLAUSE_BREAK.finditer(text, start, end)), default=start)
