"""From a sentence's token logits to its findings and the phrases that show them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import log

import numpy as np

from ml_engine.codebook import FACTORS, Assertion
from ml_engine.reader.labels import LABELS, parts_of

THRESHOLD = 0.8
# No label reaches its threshold without one token above this.
FAINTEST_LOGIT = -4.0
# Tokens this close to the strongest are evidence even where none is strong.
PEAK_MARGIN = 1.5
OPENERS, CLOSERS = '([+-"“', ')]+%"”'


@dataclass(frozen=True, slots=True)
class Finding:
    """Offsets are within the sentence."""

    code: str
    assertion: Assertion
    start: int
    end: int
    score: float


def sentence_scores(logits: np.ndarray) -> dict[int, float]:
    """The labels that the sentence has, with their probabilities, pooled over tokens by log-sum-exp."""
    (candidates,) = np.nonzero(logits.max(axis=0) > FAINTEST_LOGIT)
    odds = np.exp(logits[:, candidates].astype(float)).sum(axis=0)
    scores = zip(candidates.tolist(), (odds / (1 + odds)).tolist(), strict=True)
    return {label: score for label, score in scores if score >= THRESHOLD}


def locate(
    text: str, bounds: Sequence[tuple[int, int]], logits: np.ndarray, scores: dict[int, float]
) -> tuple[Finding, ...]:
    """A factor takes its strongest phrase; a syndrome takes every phrase, each with one assertion."""
    found: list[Finding] = []
    for label in sorted(scores, key=scores.__getitem__, reverse=True):
        code, assertion = parts_of(LABELS[label])
        runs = strong_runs(logits[:, label].tolist())
        for first, last in runs[:1] if code in FACTORS else runs:
            start, end = whole_words(text, bounds[first][0], bounds[last][1])
            if not any(other.code == code and other.start < end and start < other.end for other in found):
                found.append(Finding(code, assertion, start, end, round(scores[label], 3)))
    return tuple(found)


def strong_runs(logits: list[float]) -> list[tuple[int, int]]:
    """The first and last token of each run of evidence, strongest first.

    A further run must be a finding by itself, or the tail of a phrase would be shown as a second one.
    """
    floor = min(0.0, max(logits) - PEAK_MARGIN)
    runs = bridged(at for at, logit in enumerate(logits) if logit >= floor)
    peaks = {(first, last): max(logits[first : last + 1]) for first, last in runs}
    strongest, *others = sorted(peaks, key=peaks.__getitem__, reverse=True)
    return [strongest, *(run for run in others if peaks[run] >= log(THRESHOLD / (1 - THRESHOLD)))]


def bridged(positions: Iterator[int]) -> Iterator[tuple[int, int]]:
    """Runs of positions, where one weak token does not break a phrase."""
    first = last = next(positions)
    for position in positions:
        if position > last + 2:
            yield first, last
            first = position
        last = position
    yield first, last


def whole_words(text: str, start: int, end: int) -> tuple[int, int]:
    """Drop stray punctuation from the phrase's ends, and widen it to the edges of its words."""
    inner_start, inner_end = start, end
    while inner_start < end and not (text[inner_start].isalnum() or text[inner_start] in OPENERS):
        inner_start += 1
    while inner_end > inner_start and not (text[inner_end - 1].isalnum() or text[inner_end - 1] in CLOSERS):
        inner_end -= 1
    if inner_start < inner_end:
        start, end = inner_start, inner_end
    while start > 0 and text[start - 1 : start + 1].isalnum():
        start -= 1
    while end < len(text) and text[end - 1 : end + 1].isalnum():
        end += 1
    return start, end
