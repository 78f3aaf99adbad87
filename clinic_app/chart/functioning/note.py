"""A note's estimate, with its reasons or its heat map."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.utils.html import escape, format_html_join
from django.utils.safestring import SafeString

from clinic_app.analysis.estimates import corrected_estimate
from clinic_app.analysis.models import Estimator, Finding, Reading
from clinic_app.records.models import Revision
from ml_engine.functioning.estimate import Heat
from ml_engine.functioning.weighing import Reason, reasons_from
from ml_engine.text import split_sentences

REASONS_SHOWN = 4
SENTENCES_SHOWN = 3
HEAT_LEVELS = 4
QUOTE_MARGIN = 60


def chance(probability: float) -> str:
    """No estimate is a certainty."""
    return "over 99%" if probability > 0.99 else "under 1%" if probability < 0.01 else f"{probability:.0%}"


@dataclass
class ShownReason:
    reason: Reason
    quote_parts: tuple[str, str, str]


class NoteEstimate:
    def __init__(self, revision: Revision, findings: Sequence[Finding]) -> None:
        reading = Reading.objects.filter(revision=revision).defer("output").first()
        self.text = revision.text
        self.estimate = corrected_estimate(reading, findings) if reading else None
        self.learnt = self.estimate and self.estimate.learnt
        self.estimator = Estimator(self.learnt.cohort if self.learnt else Estimator.DAY_ONE).label
        probability = self.estimate.severe_probability if self.estimate else None
        self.chance = "" if probability is None else chance(probability)

    @cached_property
    def reasons(self) -> list[ShownReason]:
        reasons = reasons_from(self.estimate.signs) if self.estimate else []
        return [ShownReason(each, self.quoted(each.sign.start, each.sign.end)) for each in reasons]

    @property
    def main_reasons(self) -> list[ShownReason]:
        return self.reasons[:REASONS_SHOWN]

    @property
    def other_reasons(self) -> list[ShownReason]:
        return self.reasons[REASONS_SHOWN:]

    def quoted(self, start: int, end: int) -> tuple[str, str, str]:
        """The words, with the whole words of their sentence that stand near them."""
        first, last = self.sentence_at(start)
        before, after = self.text[first:start], self.text[end:last]
        if len(before) > QUOTE_MARGIN:
            before = "… " + before[-QUOTE_MARGIN:].partition(" ")[2]
        if len(after) > QUOTE_MARGIN:
            after = after[:QUOTE_MARGIN].rpartition(" ")[0] + " …"
        return before, self.text[start:end], after

    @cached_property
    def sentences(self) -> list[tuple[int, int]]:
        return [(each.start, each.end) for each in split_sentences(self.text)]

    def sentence_at(self, position: int) -> tuple[int, int]:
        return self.sentences[max(0, bisect_right(self.sentences, (position, math.inf)) - 1)]

    @property
    def heat_map(self) -> SafeString:
        return heated(self.text, self.learnt.heat if self.learnt else [], 0, len(self.text))

    @property
    def hottest_sentences(self) -> list[SafeString]:
        heat = self.learnt.heat if self.learnt else []
        spans = dict.fromkeys(
            self.sentence_at(each.start) for each in sorted(heat, key=lambda each: -each.share)
        )
        return [heated(self.text, heat, *span) for span in list(spans)[:SENTENCES_SHOWN]]


def heated(text: str, heat: list[Heat], start: int, end: int) -> SafeString:
    parts = []
    for word in heat:
        if start <= word.start and word.end <= end:
            level = math.ceil(word.share * HEAT_LEVELS)
            parts.append((text[start : word.start], level, text[word.start : word.end]))
            start = word.end
    return format_html_join("", '{}<span class="heat-{}">{}</span>', parts) + escape(text[start:end])
