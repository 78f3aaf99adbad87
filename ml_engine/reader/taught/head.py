"""A linear score for each word: does it show a finding that the networks miss, or one they get wrong?"""

from collections import defaultdict
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from ml_engine.reader.taught.words import WordReader, Words, spelling_keys, unit

# The gate is passed by a word that earns this much by its meaning alone, or by one of its spellings.
WAKING_MEANING, WAKING_SPELLING = 0.2, 0.06


class Weights(NamedTuple):
    """A column for each label that is added, then one for each that is dropped."""

    centre: np.ndarray  # The mean state, which all words share and so says nothing.
    of_states: np.ndarray
    of_meanings: np.ndarray
    # Few spellings have a weight, so these three list them:
    keys: np.ndarray
    columns: np.ndarray
    of_keys: np.ndarray


class Head:
    def __init__(self, weights: Weights, added: int, reader: WordReader) -> None:
        self.weights, self.added, self.reader = weights, added, reader
        self.by_key = defaultdict(list)
        self.waking_keys = set()
        for key, column, weight in zip(*(each.tolist() for each in weights[-3:]), strict=True):
            self.by_key[key].append((column, weight))
            if column < added and weight >= WAKING_SPELLING:
                self.waking_keys.add(key)
        self.wakes_by_meaning = lru_cache(maxsize=100_000)(self.has_taught_meaning)

    def has_taught_meaning(self, word: str) -> bool:
        scores = self.reader.meaning_of(word) @ self.weights.of_meanings[:, : self.added]
        return bool((scores >= WAKING_MEANING).any())

    def wakes(self, text: str) -> bool:
        """Whether a sentence that the gate has stopped is worth the encoder's time after all."""
        texts = self.reader.texts_in(text) if self.added else []
        return any(map(self.wakes_by_meaning, texts)) or not self.waking_keys.isdisjoint(
            chain.from_iterable(spelling_keys(texts))
        )

    def scores(self, words: Words) -> np.ndarray:
        meanings = np.array([self.reader.meaning_of(word) for word in words.texts])
        scores = unit(words.states - self.weights.centre) @ self.weights.of_states
        scores += meanings @ self.weights.of_meanings
        for row, keys in enumerate(spelling_keys(words.texts)):
            for key in keys:
                for column, weight in self.by_key.get(key, ()):
                    scores[row, column] += weight
        return scores
