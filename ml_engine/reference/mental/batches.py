"""Sentences of like length run together, so that little is spent on padding."""

from collections.abc import Sequence

import numpy as np

Batch = tuple[np.ndarray, np.ndarray, np.ndarray]  # The sentences' places, their vectors, and the mask.


def batches(
    matrices: Sequence[np.ndarray], size: int, chance: np.random.Generator | None = None
) -> list[Batch]:
    """With `chance`, the batches and their order differ each time."""
    lengths = np.array([len(matrix) for matrix in matrices], float)
    order = np.argsort(lengths * (chance.uniform(0.7, 1.3, len(lengths)) if chance else 1), kind="stable")
    groups = [order[first : first + size] for first in range(0, len(order), size)]
    if chance:
        chance.shuffle(groups)
    return [(places, *padded([matrices[place] for place in places])) for places in groups]


def padded(matrices: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    words = np.zeros((len(matrices), max(map(len, matrices)), matrices[0].shape[1]), np.float32)
    mask = np.zeros(words.shape[:2], np.float32)
    for row, matrix in enumerate(matrices):
        words[row, : len(matrix)], mask[row, : len(matrix)] = matrix, 1
    return words, mask
