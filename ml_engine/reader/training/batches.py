"""Pack labelled sentences side by side into rows, so that almost nothing is spent on padding."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import torch

from ml_engine.reader.labels import LABEL_INDEX, LABELS
from ml_engine.reader.tokens import WINDOW_TOKENS, Window, WordPieces
from ml_engine.reader.training.examples import Example


@dataclass(frozen=True, slots=True)
class Encoded:
    origin: int | None  # Its place among the fixed examples, unless it was made up for this pass.
    windows: list[Window]
    labels: list[int]
    evidence: dict[int, np.ndarray]  # For each marked label, which tokens show it.


@dataclass(frozen=True, slots=True)
class Batch:
    origins: list[int | None]
    # One entry for each place in each row:
    ids: torch.Tensor
    in_heading: torch.Tensor
    positions: torch.Tensor
    window: torch.Tensor
    # One for each scored token:
    places: torch.Tensor
    sentence: torch.Tensor
    evidence: torch.Tensor
    evidence_weights: torch.Tensor
    # One for each sentence:
    labels: torch.Tensor


def encode(example: Example, pieces: WordPieces, origin: int | None = None) -> Encoded:
    text = example.text
    ends = list(accumulate(len(part.text) for part in example.parts))
    owners = [example.parts[bisect_right(ends, start)] for start, _ in pieces.word_bounds(text)]
    marked = sorted(frozenset().union(*(part.labels for part in owners)))
    return Encoded(
        origin,
        list(pieces.encode(example.heading, text).windows()),
        sorted(LABEL_INDEX[label] for label in example.labels),
        {LABEL_INDEX[label]: np.array([label in part.labels for part in owners]) for label in marked},
    )


def in_batches(sentences: Iterable[Encoded], rows: int, device: torch.device) -> Iterator[Batch]:
    """Each window goes into the fullest row that has room for it."""
    filled = [0] * rows
    placed: list[tuple[Encoded, list[int]]] = []
    for sentence in sentences:
        if (starts := find_room(sentence, filled)) is None:
            if placed:
                yield assemble(placed, len(filled), device)
            filled, placed = [0] * max(rows, len(sentence.windows)), []
            starts = find_room(sentence, filled)
        placed.append((sentence, starts or []))
    if placed:
        yield assemble(placed, len(filled), device)


def find_room(sentence: Encoded, filled: list[int]) -> list[int] | None:
    starts = []
    for window in sentence.windows:
        roomy = [row for row, used in enumerate(filled) if used + len(window.ids) <= WINDOW_TOKENS]
        if not roomy:
            return None
        row = max(roomy, key=filled.__getitem__)
        starts.append(row * WINDOW_TOKENS + filled[row])
        filled[row] += len(window.ids)
    return starts


def assemble(placed: list[tuple[Encoded, list[int]]], rows: int, device: torch.device) -> Batch:
    ids, in_heading, positions, window_of = grid = np.zeros((4, rows * WINDOW_TOKENS), np.int64)
    labels = np.zeros((len(placed), len(LABELS)), np.float32)
    evidence, weights = np.zeros((2, rows * WINDOW_TOKENS, len(LABELS)), np.float32)
    places: list[int] = []
    sentence_of: list[int] = []
    for index, (sentence, starts) in enumerate(placed):
        first = len(places)
        for window, start in zip(sentence.windows, starts, strict=True):
            end = start + len(window.ids)
            ids[start:end], window_of[start:end] = window.ids, end
            positions[start:end] = range(len(window.ids))
            in_heading[start : start + window.heading_length] = 1
            places += range(start, end)[window.scored]
        sentence_of += [index] * (len(places) - first)
        labels[index, sentence.labels] = 1
        for label, shows in sentence.evidence.items():
            evidence[first : len(places), label] = shows
            # A phrase and the rest of its sentence weigh the same, whatever their lengths.
            weights[first : len(places), label] = 1 / np.where(shows, shows.sum(), (~shows).sum())
    arrays = (
        *grid.reshape(4, rows, -1),
        places,
        sentence_of,
        evidence[: len(places)],
        weights[: len(places)],
    )
    return Batch(
        [sentence.origin for sentence, _ in placed],
        *(torch.as_tensor(array, device=device) for array in (*arrays, labels)),
    )
