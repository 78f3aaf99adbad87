"""From a piece of a note to a vector for each of its tokens."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from ml_engine.functioning.masking import Span
from ml_engine.reader.classifier import Passage, SentenceClassifier
from ml_engine.reader.graphs import open_session

ENCODER, TOKENIZER = "encoder.onnx", "tokenizer.json"


class ReaderEncoder:
    def __init__(self, classifier: SentenceClassifier) -> None:
        self.classifier = classifier

    def bounds(self, passage: Passage) -> list[Span]:
        return self.classifier.pieces.word_bounds(passage.text)

    def states(self, passages: Sequence[Passage]) -> list[np.ndarray]:
        """A passage with no token has no row."""
        tokens = [self.classifier.pieces.encode(*passage) for passage in passages]
        encoded = iter(self.classifier.encoder.encode([each for each in tokens if each.body]))
        return [next(encoded).states if each.body else np.empty((0, 0)) for each in tokens]


class ExportedEncoder:
    """A Hugging Face encoder, as training wrote it. It reads each piece alone, so no padding affects it."""

    def __init__(self, folder: Path) -> None:
        self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self.session = open_session(folder / ENCODER, threads=1)

    def bounds(self, passage: Passage) -> list[Span]:
        return self.tokenizer.encode(passage.text).offsets

    def ids(self, passage: Passage) -> list[int]:
        return self.tokenizer.encode(passage.text).ids

    def states(self, passages: Sequence[Passage]) -> list[np.ndarray]:
        return [self.session.run(None, {"ids": np.array([self.ids(each)])})[0][0] for each in passages]


TokenEncoder = ReaderEncoder | ExportedEncoder
