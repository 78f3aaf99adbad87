"""Pretrained word vectors: a word2vec file's, or the reader's encoder's."""

import gzip
from collections.abc import Callable, Collection, Iterator, Sequence
from io import BufferedIOBase
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA

from ml_engine.files import InputError
from ml_engine.reader import Reader
from ml_engine.reference.mental.signs import Sign

ENCODER_DIMENSIONS = 96
WORDS_PER_STEP = 4000

Source = Callable[[Collection[str]], dict[str, np.ndarray]]  # Leaves out the words that it lacks.


class WordVectors:
    """Looks words up as they are met. One that the source lacks is all zeros."""

    def __init__(self, signs: Sequence[Sign], word2vec: Path | None = None) -> None:
        self.source: Source = (lambda words: read_word2vec(word2vec, words)) if word2vec else EncodedWords()
        words = sorted({word for sign in signs for word in sign.words})
        found = self.source(words)
        if word2vec and not found:
            raise InputError(word2vec, "it has a vector for none of the words in the training sentences.")
        known = np.array(list(found.values()))
        # The encoder's states are wide and much alike. A file's vectors are only centred and rotated.
        width = known.shape[1] if word2vec else ENCODER_DIMENSIONS
        self.axes = PCA(min(width, *known.shape), svd_solver="covariance_eigh").fit(known)
        self.scale = 2 * self.axes.explained_variance_.mean() ** 0.5 or 1.0
        self.width = int(self.axes.n_components_)
        self.vectors: dict[str, np.ndarray] = {}
        self.keep(words, found)

    def keep(self, words: Collection[str], found: dict[str, np.ndarray]) -> None:
        self.vectors |= dict.fromkeys(words, np.zeros(self.width, np.float32))
        if found:
            reduced = self.axes.transform(np.array(list(found.values()))) / self.scale
            self.vectors.update(zip(found, reduced.astype(np.float32), strict=True))

    def matrices(self, signs: Sequence[Sign]) -> list[np.ndarray]:
        if new := sorted({word for sign in signs for word in sign.words} - self.vectors.keys()):
            self.keep(new, self.source(new))
        return [np.array([self.vectors[word] for word in sign.words]) for sign in signs]


class EncodedWords:
    """A word's vector is the encoder's mean state when it reads that word alone."""

    def __init__(self) -> None:
        self.classifier = Reader().classifier

    def __call__(self, words: Collection[str]) -> dict[str, np.ndarray]:
        tokens = {word: self.classifier.pieces.encode("", word) for word in words}
        readable, found = [word for word in words if tokens[word].body], dict[str, np.ndarray]()
        for first in range(0, len(readable), WORDS_PER_STEP):
            step = readable[first : first + WORDS_PER_STEP]
            encoded = self.classifier.encoder.encode([tokens[word] for word in step])
            found.update(zip(step, (each.states.mean(axis=0) for each in encoded), strict=True))
        return found


def read_word2vec(path: Path, words: Collection[str]) -> dict[str, np.ndarray]:
    """Binary if `.bin` is in its name, otherwise text, and gzipped if it ends in `.gz`.

    Words are matched in lower case; such files list the commonest first, so the first spelling wins.
    """
    wanted, found = set(words), dict[str, np.ndarray]()
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            count, width = map(int, file.readline(100).split())
            is_binary = ".bin" in path.suffixes
            for spelling, numbers in entries(file, count, width * 4 if is_binary else None):
                if (word := spelling.decode(errors="replace").lower()) in wanted and word not in found:
                    vector = np.frombuffer(numbers, "<f4") if is_binary else np.array(numbers.split(), "f4")
                    found[word] = np.asarray_chkfinite(vector.reshape(width))
    except OSError as error:
        raise InputError(path, f"it cannot be read: {error.strerror or error}.") from error
    except (ValueError, EOFError) as error:
        raise InputError(path, "it is not a whole word2vec file.") from error
    return found


def entries(file: BufferedIOBase, count: int, size: int | None) -> Iterator[tuple[bytes, bytes]]:
    for _ in range(count):
        spelling = bytearray()
        while (letter := file.read(1)) != b" ":
            if not letter:
                raise EOFError
            spelling += letter
        yield bytes(spelling.strip()), file.read(size) if size else file.readline()
