"""A linear score for each word: does it show a finding that the networks miss, or one they get wrong?"""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ml_engine.reader.taught.words import (
    WordReader,
    Words,
    checksum,
    company_in,
    pair_key,
    spelling_keys,
    stem_key,
    unit,
)

# A sentence is worth scoring if it has a taught word, or one that earns this much by its meaning alone.
WAKING_MEANING = 0.09


class Weights(NamedTuple):
    """A column for each label that is added, then one for each that is dropped."""

    centre: np.ndarray  # The mean state, which all words share and so says nothing.
    of_states: np.ndarray
    of_meanings: np.ndarray
    of_company: np.ndarray
    wakers: np.ndarray  # Keys of the stems, words or pairs that showed the added labels.
    # Few spellings have a weight, so these three list them:
    keys: np.ndarray
    columns: np.ndarray
    of_keys: np.ndarray


class Head:
    def __init__(self, weights: Weights, added: int, reader: WordReader) -> None:
        self.weights, self.added, self.reader = weights, added, reader
        self.by_key = defaultdict(list)
        for key, column, weight in zip(*(each.tolist() for each in weights[-3:]), strict=True):
            self.by_key[key].append((column, weight))
        self.wakers = set(weights.wakers.tolist())
        of_pieces = reader.piece_meanings() @ weights.of_meanings[:, :added]
        self.of_pieces = of_pieces.max(axis=1, initial=0).tolist()
        self.is_waking = lru_cache(maxsize=100_000)(self.is_like_a_taught_word)

    def is_like_a_taught_word(self, word: str) -> bool:
        if stem_key(word) in self.wakers or checksum(word) in self.wakers:
            return True
        # Few words get past this bound, which is far cheaper than a word's meaning.
        if all(self.of_pieces[piece] < WAKING_MEANING for piece in self.reader.pieces.of_word(word)):
            return False
        scores = self.reader.meaning_of(word) @ self.weights.of_meanings[:, : self.added]
        return bool(scores.max() >= WAKING_MEANING)

    def wakes(self, text: str) -> bool:
        """Whether anything might be added to the sentence, judged without the encoder."""
        texts = self.reader.texts_in(text) if self.added else []
        return any(map(self.is_waking, texts)) or not self.wakers.isdisjoint(map(pair_key, texts, texts[1:]))

    def scores(self, words: Words) -> np.ndarray:
        meanings = np.array([self.reader.meaning_of(word) for word in words.texts])
        scores = unit(words.states - self.weights.centre) @ self.weights.of_states
        scores += meanings @ self.weights.of_meanings
        company = np.pad(meanings, ((0, 1), (0, 0)))[company_in(len(meanings))].sum(axis=1)
        scores += company @ self.weights.of_company
        for row, keys in enumerate(spelling_keys(words.texts)):
            for key in keys:
                for column, weight in self.by_key.get(key, ()):
                    scores[row, column] += weight
        return scores
