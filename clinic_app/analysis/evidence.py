"""A claim about a stretch of text, whether the reader or a clinician makes it."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from clinic_app.analysis.concepts import GAF
from ml_engine.codebook import SYNDROMES, Assertion
from ml_engine.reader.analysis import Analysis
from ml_engine.text import split_sentences


@dataclass(frozen=True, slots=True)
class Evidence:
    code: str
    start: int
    end: int
    sentence_start: int
    sentence_end: int
    assertion: str = Assertion.PRESENT
    value: int | None = None
    score: float | None = None

    @property
    def claim(self) -> dict[str, Any]:
        """The columns that findings and corrections share."""
        return {name: getattr(self, name) for name in ("code", "assertion", "value", "start", "end")}

    def concerns_same(self, other: "Evidence") -> bool:
        """Same concept, same place. A factor is stated once a sentence, so its place is the sentence."""
        if self.code != other.code:
            return False
        if self.code in SYNDROMES:
            return self.start < other.end and other.start < self.end
        return self.sentence_start < other.sentence_end and other.sentence_start < self.sentence_end

    def moved_by(self, shift: int) -> "Evidence":
        return replace(
            self,
            start=self.start + shift,
            end=self.end + shift,
            sentence_start=self.sentence_start + shift,
            sentence_end=self.sentence_end + shift,
        )


def evidence_in(analysis: Analysis) -> list[Evidence]:
    found = [
        Evidence(m.code, m.start, m.end, m.sentence_start, m.sentence_end, m.assertion, score=m.score)
        for m in analysis.factors + analysis.syndromes
    ]
    if gaf := analysis.stated_gaf:
        found.append(Evidence(GAF, gaf.start, gaf.end, gaf.sentence_start, gaf.sentence_end, value=gaf.value))
    return found


class SplitText:
    """A revision's text, split into sentences only if something asks."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def ends_by_start(self) -> dict[int, int]:
        return {sentence.start: sentence.end for sentence in split_sentences(self.text)}

    def sentences_around(self, start: int, end: int) -> tuple[int, int]:
        starts = list(self.ends_by_start)
        nearby = starts[max(bisect_right(starts, start) - 1, 0) : bisect_right(starts, end - 1)]
        touched = [each for each in nearby if self.ends_by_start[each] > start]
        return min([start, *touched]), max([end, *(self.ends_by_start[each] for each in touched)])

    def places_of(self, passage: str) -> list[int]:
        """Where `passage` stands as whole sentences, not as a part of longer ones."""
        ends = set(self.ends_by_start.values())
        return [
            start
            for start in self.ends_by_start
            if start + len(passage) in ends and self.text.startswith(passage, start)
        ]
