"""How unlike the training phrases of a syndrome its test phrases are."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from math import exp, log, nan
from statistics import fmean

from ml_engine.reference.geriatric.codes import TOKEN

START, END = "<s>", "</s>"


def words_of(phrase: str) -> list[str]:
    return TOKEN.findall(phrase.lower())


def out_of_vocabulary_rate(training: Sequence[str], test: Sequence[str]) -> float:
    known = {word for phrase in training for word in words_of(phrase)}
    return fmean([word not in known for phrase in test for word in words_of(phrase)] or [nan])


def perplexity(training: Sequence[str], test: Sequence[str]) -> float:
    """Under a bigram model with Witten-Bell smoothing, which falls back on add-one counts of words."""
    pairs = Counter(pair for phrase in training for pair in pairs_in(phrase))
    words = Counter(word for _, word in pairs.elements())
    followed = Counter(word for word, _ in pairs.elements())
    followers = Counter(word for word, _ in pairs)

    def probability(before: str, word: str) -> float:
        # One more for all the words that were never seen.
        alone = (words[word] + 1) / (words.total() + len(words) + 1)
        if not followed[before]:
            return alone
        return (pairs[before, word] + followers[before] * alone) / (followed[before] + followers[before])

    return exp(-fmean([log(probability(*pair)) for phrase in test for pair in pairs_in(phrase)] or [nan]))


def pairs_in(phrase: str) -> list[tuple[str, str]]:
    return list(pairwise([START, *words_of(phrase), END]))
