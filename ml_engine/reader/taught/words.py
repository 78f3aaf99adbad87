"""What is known of each word: its state in context, its meaning, its company and its spelling."""

import zlib
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ml_engine.reader.tokens import WORD, WordPieces

STEM_LETTERS = 5
# Each feature's share of the likeness of two words. The last are for the word, its stem, and its two pairs.
STATE_SHARE, MEANING_SHARE, COMPANY_SHARE, SPELLING_SHARES = 0.25, 0.28, 0.04, (0.05, 0.2, 0.05, 0.05)
# A word's company is the sum of the meanings of the words this far from it.
COMPANY = (-2, -1, 1, 2)
SHORTEST_TELLING_PIECE = 4


class Words(NamedTuple):
    """A row for each word. Punctuation is left out."""

    texts: list[str]
    spans: list[tuple[int, int]]
    states: np.ndarray

    def within(self, start: int, end: int) -> list[int]:
        return [at for at, (first, last) in enumerate(self.spans) if first < end and start < last]


def company_in(count: int) -> np.ndarray:
    """For each of a sentence's words, the places of those around it, with -1 beyond its ends."""
    places = np.arange(count)[:, None] + COMPANY
    return np.where((places >= 0) & (places < count), places, -1)


def checksum(text: str) -> int:
    """Stands for the text, so that none is kept."""
    return zlib.crc32(text.encode())


def stem_key(word: str) -> int:
    return checksum(f"{word[:STEM_LETTERS]}-")


def pair_key(first: str, second: str) -> int:
    return checksum(f"{first} {second}")


def spelling_keys(texts: list[str]) -> list[tuple[int, int, int, int]]:
    padded = ["", *texts, ""]
    return [
        (checksum(word), stem_key(word), checksum(f"{before} <{word}"), checksum(f"{word}> {after}"))
        for before, word, after in zip(padded, texts, padded[2:], strict=False)
    ]


class WordReader:
    def __init__(self, pieces: WordPieces, encoder: Path) -> None:
        self.pieces = pieces
        self.table = embeddings_in(encoder)
        self.centre = self.table.mean(axis=0, dtype=np.float32)
        self.meaning_of = lru_cache(maxsize=20_000)(self.look_up)

    def texts_in(self, text: str) -> list[str]:
        return [word.lower() for word in WORD.findall(text) if word.isalnum()]

    def words_in(self, text: str, token_states: np.ndarray) -> Words:
        texts, spans, firsts, done = [], [], [], 0
        for word in WORD.finditer(text.rstrip(".")):
            length = len(self.pieces.of_word(word[0]))
            if length and word[0].isalnum():
                texts.append(word[0].lower())
                spans.append(word.span())
                firsts += [done, done + length]
            done += length
        padded = np.vstack([token_states, token_states[:1]])
        return Words(texts, spans, unit(np.add.reduceat(padded, firsts)[::2]) if texts else padded[:0])

    def piece_meanings(self) -> np.ndarray:
        return unit(self.table - self.centre)

    def look_up(self, word: str) -> np.ndarray:
        """The longer of its pieces say more. A word of many short ones is left with a faint meaning."""
        # Not through the speller, to which a word that is new may look like a slip.
        parts = self.pieces.tokenizer.encode(word, add_special_tokens=False)
        shares = np.array([(end - start) ** 2 for start, end in parts.offsets], np.float32)
        whole = shares.sum() if len(shares) == 1 else max(shares.sum(), SHORTEST_TELLING_PIECE**2)
        return (shares / whole) @ unit(self.table[parts.ids] - self.centre)


def embeddings_in(encoder: Path) -> np.ndarray:
    """The pretrained word embeddings, which training leaves as they were, each to its own scale."""
    import onnx

    graph = onnx.load(encoder).graph
    table = next(node.input[0] for node in graph.node if node.op_type == "Gather" and node.input[1] == "ids")
    return onnx.numpy_helper.to_array(next(each for each in graph.initializer if each.name == table))


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-6)
