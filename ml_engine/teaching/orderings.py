"""The orders in which an expert can be shown a site's distinct sentences."""

import heapq
import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from ml_engine.reader.training.examples import read_corpus

WORD = re.compile(r"[^\W\d_]+(?:/[^\W\d_]+)*")
# The reader has met a word too seldom to know it if the corpus has it fewer times than this.
FAMILIAR_USES = 3
# A word that has been labelled once is worth this much of what it was.
WORTH_AGAIN = 0.4
# The promise of a word that follows no familiar one, and the share of it that a likely name keeps.
USUAL_PROMISE, SHARE_FOR_A_NAME = 0.1, 0.1


class Ordering(StrEnum):
    INFORMATIVE = "informative"
    FREQUENCY = "frequency"
    UNCERTAINTY = "uncertainty"
    RANDOM = "random"


DEFAULT_ORDERING = Ordering.INFORMATIVE


class Sign(NamedTuple):
    text: str
    occurrences: int
    doubt: float  # From `SentenceClassifier.doubts`.
    is_labelled: bool = False


def in_order(ordering: Ordering, signs: Sequence[Sign], seed: int = 0) -> list[int]:
    """The places of the signs that are not yet labelled, first to be labelled first."""
    places = [place for place, sign in enumerate(signs) if not sign.is_labelled]
    random.Random(seed).shuffle(places)
    match ordering:
        case Ordering.INFORMATIVE:
            return by_what_is_new(signs, places)
        case Ordering.FREQUENCY:
            return sorted(places, key=lambda place: -signs[place].occurrences)
        case Ordering.UNCERTAINTY:
            return sorted(places, key=lambda place: -signs[place].doubt)
        case Ordering.RANDOM:
            return places


def by_what_is_new(signs: Sequence[Sign], places: list[int]) -> list[int]:
    """First what the site writes often and the reader has not met, with each word losing worth once shown.

    Uncertainty alone cannot find local wording: the reader is sure that a word it does not know is nothing.
    """
    strange = [strange_words(sign.text) for sign in signs]
    worth: dict[str, float] = defaultdict(float)
    for sign, words in zip(signs, strange, strict=True):
        for word, promise in words.items():
            # Text that is copied forward is common without being varied.
            worth[word] += promise * (1 + math.log(max(sign.occurrences, 1)))

    def show(words: Iterable[str]) -> None:
        for word in words:
            worth[word] *= WORTH_AGAIN

    def value(place: int) -> float:
        sign = signs[place]
        commonest = max((worth[word] for word in strange[place]), default=0)
        return (commonest + USUAL_PROMISE * sign.doubt * math.log1p(sign.occurrences)) * (1 + sign.doubt)

    show(word for sign, words in zip(signs, strange, strict=True) if sign.is_labelled for word in words)
    # Values only fall, so one that is still the best when looked at again needs no others looked at.
    waiting = [(-value(place), turn, place) for turn, place in enumerate(places)]
    heapq.heapify(waiting)
    order = []
    while waiting:
        stale, turn, place = heapq.heappop(waiting)
        if (now := value(place)) < -stale * WORTH_AGAIN**0.5:
            heapq.heappush(waiting, (-now, turn, place))
        else:
            order.append(place)
            show(strange[place])
    return order


def strange_words(text: str) -> dict[str, float]:
    """Each word that the reader has not met, with how likely its place is to be a finding's."""
    words, leads = WORD.findall(text), leads_to_findings()
    return {
        word.lower(): leads.get(before.lower(), USUAL_PROMISE)
        * (SHARE_FOR_A_NAME if before and word.istitle() else 1)
        for before, word in pairwise(["", *words])
        if word.lower() not in leads
    }


@cache
def leads_to_findings() -> dict[str, float]:
    """Each familiar word, with how often a finding comes next: often after "denies", seldom after "by"."""
    uses, leads = Counter[str](), Counter[str]()
    for example in read_corpus():
        uses.update(WORD.findall(example.text.lower()))
        for before, part in pairwise(example.parts):
            if part.labels:
                leads.update(WORD.findall(before.text.lower())[-1:])
    return {word: (leads[word] + 1) / (count + 10) for word, count in uses.items() if count >= FAMILIAR_USES}
