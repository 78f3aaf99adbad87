"""Take stated scores out of a note, so that no estimate can depend on one.

They are cut out and not blanked: even the length of a score could change how wrapped lines are joined.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from ml_engine.functioning.wordings import expanded

Span = tuple[int, int]

HINTS = ("gaf", "g.a.f", "g a f", "axis", "global", "gas", "sofas")
MARK = r"""(?:[ \t\xa0,;:=~≈<>/|()\[\]%+*_#?"'\u2019\u2013\u2014-]|\.(?=\d))"""
ITEM = rf"(?:@score_name|@score_number(?![a-z])|@score_word(?![a-z])|{MARK})"
PATTERNS = {
    "name": r"(?<![a-z])@score_name",
    "number": r"(?<![a-z])@score_number(?![a-z])",
    "run": rf"{ITEM}{{0,120}}+",
    # A score on the next line, or after a few words of the writer's own.
    "late_number": r"(?:\.?\s{1,8}|(?:[a-z']{1,15},? ){1,5})(?=@score_number(?![a-z\d]|\.\s+(?-i:[A-Z][a-z]+) \w| ?@unit\b))",  # noqa: E501
    "gloss": r" ?\([^()\n]{1,120}\)",
    "end": r"[.!]+(?!\w)|(?=[\r\n]|\Z)",
    # "Highest in the past year 65."
    "sequel": rf"\s{{1,8}}(?={ITEM}{{0,12}}?@score_time\b){ITEM}{{1,60}}+(?<!:)(?:\.|(?=[\r\n]|\Z))",
    "opening": rf"(?:(?<=[.!?:]\s)|(?<=[\r\n])|\A|(?P<joins>[,;(]))(?:(?:\d\d?|v)\. )?{ITEM}{{0,40}}+\Z",
    "qualifier": r"\b(?:@score_number on (?:the )?|(?:(?:with|and) )?(?:(?:a|an|the|his|her) )?(?:current )?)\Z",  # noqa: E501
    "axis": r"\baxis[ -]?(?:i{1,3}|iv|[1-4])\b",
}
LOOK_BACK = 80
LONGEST_AXIS = 600
AXIS_END = re.compile(r"(?<=[a-z)])\.\s|\n|\Z")


@cache
def pattern(name: str) -> re.Pattern[str]:
    return re.compile(expanded(PATTERNS[name]), re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Masked:
    text: str
    cuts: list[int]  # Where in `text` something was taken out,
    removed: list[int]  # and how many characters had gone before each, and after the last.

    def original(self, start: int, end: int) -> Span:
        """The same words in the note as it was written."""
        before, up_to = bisect_right(self.cuts, start), bisect_right(self.cuts, end - 1)
        return start + self.removed[before], end + self.removed[up_to]


def without_scores(text: str) -> Masked:
    kept, cuts, removed, done = [], [], [0], 0
    for start, end in score_spans(text):
        kept.append(text[done:start])
        cuts.append(start - removed[-1])
        removed.append(removed[-1] + end - start)
        done = end
    return Masked("".join([*kept, text[done:]]), cuts, removed)


def score_spans(text: str) -> Iterator[Span]:
    lowered = text.lower()
    if not any(hint in lowered for hint in HINTS):
        return
    done = 0
    while name := pattern("name").search(text, done):
        start, is_whole = start_of_statement(text, done, name.start())
        end = end_of_statement(text, name.end(), is_whole)
        start = done + len(text[done:start].rstrip(" \t"))
        # A line that held nothing else goes too, or it would open a paragraph.
        if text[end : end + 1] in ("", "\r", "\n"):
            start = done + len(text[done:start].removesuffix("\n").removesuffix("\r"))
        yield start, end
        done = end


def start_of_statement(text: str, earliest: int, name: int) -> tuple[int, bool]:
    """Where the words that lead up to the name begin, and whether they open their sentence."""
    earliest = max(earliest, name - LOOK_BACK)
    if opening := pattern("opening").search(text, earliest, name):
        return opening.start(), not opening["joins"]
    qualifier = pattern("qualifier").search(text, earliest, name)
    return qualifier.start() if qualifier else name, False


def end_of_statement(text: str, name_end: int, is_whole: bool) -> int:
    end = past("run", text, name_end)
    if not pattern("number").search(text, name_end, end) and (
        late := pattern("late_number").match(text, end)
    ):
        end = past("run", text, late.end())
    numbers = list(pattern("number").finditer(text, name_end, end))
    if numbers and not pattern("end").match(text, end):
        # The sentence goes on to something else, which keeps its own small words.
        end = past("gloss", text, numbers[-1].end())
    if not is_whole or not (stop := pattern("end").match(text, end)):
        return end
    end = stop.end()
    while sequel := pattern("sequel").match(text, end):
        end = sequel.end()
    return end


def past(name: str, text: str, position: int) -> int:
    found = pattern(name).match(text, position)
    return found.end() if found else position


def axis_spans(text: str) -> list[Span]:
    """Axes I to IV, in a text without its scores. Each runs to the next, and the last to its stop."""
    if "axis" not in text.lower():
        return []
    labels = [label.span() for label in pattern("axis").finditer(text)]
    spans = []
    for (start, body), (following, _) in pairwise([*labels, (len(text) + LONGEST_AXIS, 0)]):
        if following - start < LONGEST_AXIS:
            spans.append((start, following))
        elif stop := AXIS_END.search(text, body + 3, start + LONGEST_AXIS):
            spans.append((start, stop.start()))
    return spans
