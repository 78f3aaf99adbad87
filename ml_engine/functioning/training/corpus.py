"""Training notes as the network takes them."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from ml_engine.functioning.encoders import ExportedEncoder, TokenEncoder
from ml_engine.functioning.examples import Example
from ml_engine.functioning.pieces import Design, pieces_of
from ml_engine.reader.classifier import Passage
from ml_engine.reader.reader import Parsed

PIECES_PER_STEP = 500


@dataclass(frozen=True)
class Corpus:
    examples: Sequence[Example]
    notes: list[list[int]]  # Each note's pieces, by their place in `inputs`.
    inputs: list[np.ndarray]  # Each distinct piece's token vectors or, to fine-tune the encoder, token ids.


def corpus_of(
    examples: Sequence[Example],
    parsed: Sequence[Parsed],
    design: Design,
    inputs_of: Callable[[list[Passage]], list[np.ndarray]],
) -> Corpus:
    places: dict[Passage, int] = {}
    notes = [
        [places.setdefault(each.passage, len(places)) for each in pieces_of(note, design)] for note in parsed
    ]
    inputs = inputs_of(list(places))
    return Corpus(examples, [[at for at in note if len(inputs[at])] for note in notes], inputs)


def token_ids(encoder: ExportedEncoder, passages: list[Passage]) -> list[np.ndarray]:
    return [np.array(encoder.ids(passage)) for passage in passages]


def token_vectors(
    encoder: TokenEncoder, report: Callable[[float], None], passages: list[Passage]
) -> list[np.ndarray]:
    """Worked out once. They come to gigabytes, so they are kept in a file that has no name."""
    lengths, width = [], 0
    with tempfile.TemporaryFile() as file:
        for first in range(0, len(passages), PIECES_PER_STEP):
            report(first / len(passages))
            for states in encoder.states(passages[first : first + PIECES_PER_STEP]):
                file.write(states.astype(np.float16).tobytes())
                lengths.append(len(states))
                width = width or states.shape[1]
        file.flush()
        rows = np.asarray(np.memmap(file, np.float16, mode="r+", shape=(sum(lengths), width)))
    return [rows[start:end] for start, end in pairwise(accumulate(lengths, initial=0))]
