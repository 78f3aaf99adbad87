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
# The reader knows a word well if the corpus uses it this often. Past the second, it is grammar or routine.
FAMILIAR_USES, COMMON_USES = 15, 400
# What a word keeps of its worth each time it is shown. Two or three examples teach a term.
WORTH_AGAIN = (0.6, 0.3, 0.2, 0.2)
NEAR_ENOUGH = 0.75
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

    shown = Counter[str]()

    def show(words: Iterable[str]) -> None:
        for word in words:
            shown[word] += 1
            worth[word] *= WORTH_AGAIN[shown[word] - 1] if shown[word] <= len(WORTH_AGAIN) else 0

    def value(place: int) -> float:
        sign = signs[place]
        best = max((worth[word] * promise**0.5 for word, promise in strange[place].items()), default=0)
        return (best + USUAL_PROMISE * sign.doubt * math.log1p(sign.occurrences)) * (1 + sign.doubt)

    show(word for sign, words in zip(signs, strange, strict=True) if sign.is_labelled for word in words)
    # Values only fall, so one that is still the best when looked at again needs no others looked at.
    waiting = [(-value(place), turn, place) for turn, place in enumerate(places)]
    heapq.heapify(waiting)
    order = []
    while waiting:
        stale, turn, place = heapq.heappop(waiting)
        if (now := value(place)) < -stale * NEAR_ENOUGH:
            heapq.heappush(waiting, (-now, turn, place))
        else:
            order.append(place)
            show(strange[place])
    return order


def strange_words(text: str) -> dict[str, float]:
    """The promise of each word or pair that the reader knows little: how strange, and how like a finding."""
    (uses, leads), written = corpus_counts(), WORD.findall(text)
    words, promises = [word.lower() for word in written], {}
    for at, (before, word, after) in enumerate(zip(["", *words], words, [*words[1:], ""], strict=False)):
        place = (leads[before] + 1) / (uses[before] + 1 / USUAL_PROMISE)
        if uses[word] < FAMILIAR_USES:
            is_name = at > 0 and written[at].istitle()
            promises[word] = (
                (1 - uses[word] / FAMILIAR_USES) ** 2 * place * (SHARE_FOR_A_NAME if is_name else 1)
            )
        # Slang is often made of ordinary words.
        elif (
            after and uses[after] < FAMILIAR_USES and not uses[f"{word} {after}"] and uses[word] < COMMON_USES
        ):
            promises[f"{word} {after}"] = place / 2
    return promises


@cache
def corpus_counts() -> tuple[Counter[str], Counter[str]]:
    """Uses of each word and pair, and how often a finding is next: often after "denies", seldom "by"."""
    uses, leads = Counter[str](), Counter[str]()
    for example in read_corpus():
        words = WORD.findall(example.text.lower())
        uses.update([*words, *map(" ".join, pairwise(words))])
        for before, part in pairwise(example.parts):
            if part.labels:
                leads.update(WORD.findall(before.text.lower())[-1:])
    return uses, leads
