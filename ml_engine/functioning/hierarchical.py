"""Serving a site's hierarchical model, with ONNX Runtime alone."""

import hashlib
import json
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ml_engine.functioning.cohorts import Criteria
from ml_engine.functioning.encoders import ExportedEncoder, ReaderEncoder, TokenEncoder
from ml_engine.functioning.estimate import Cohort, Heat, Learnt
from ml_engine.functioning.masking import Span
from ml_engine.functioning.pieces import READER, Design, Piece, mark_passing, pieces_of
from ml_engine.functioning.weighing import Sign, probability_of, says_enough
from ml_engine.reader.classifier import Condense, Passage, SentenceClassifier
from ml_engine.reader.graphs import open_session
from ml_engine.reader.pack import Pack
from ml_engine.reader.reader import Parsed

SETTINGS, WORDS = "model.json", "words.onnx"
PIECES_PER_STEP = 500  # Bounds the token vectors held at once.
FAINTEST_HEAT, MOST_HEATED_WORDS = 0.1, 150


class Gist(NamedTuple):
    vector: np.ndarray
    token_weights: np.ndarray


class HierarchicalModel:
    def __init__(self, folder: Path) -> None:
        written = (folder / SETTINGS).read_bytes()
        settings = json.loads(written)
        # The settings hold the hash of every other file.
        self.digest = hashlib.sha256(written).hexdigest()
        self.design = Design(**settings["design"])
        self.criteria = Criteria(**settings["criteria"])
        self.encoder_digest = settings["encoder_digest"]
        self.thresholds = {Cohort(name): value for name, value in settings["thresholds"].items()}
        self.own_encoder = None if self.design.encoder == READER else ExportedEncoder(folder)
        self.words = open_session(folder / WORDS, threads=1)
        self.heads = {
            cohort: open_session(folder / f"{cohort}.onnx", threads=1) for cohort in self.thresholds
        }

    def suits(self, pack: Pack) -> bool:
        return self.encoder_digest in (None, pack.encoder_digest)

    @property
    def shared_pass(self) -> Condense:
        return self.condense if self.design.shares_pass else mark_passing

    def condense(self, sentences: list[np.ndarray]) -> list[Gist | None]:
        """One at a time, so that a sentence's vector never depends on its batch."""
        return [Gist(*self.words.run(None, {"rows": each})) if len(each) else None for each in sentences]

    def estimate(
        self, classifier: SentenceClassifier, note: Parsed, signs: list[Sign], cohort: Cohort
    ) -> Learnt | None:
        if not says_enough(signs):
            return None
        encoder = self.own_encoder or ReaderEncoder(classifier)
        heard = self.with_gists(list(pieces_of(note, self.design)), encoder)
        if not heard:
            return None
        cohort = cohort if cohort in self.heads else Cohort.GENERAL
        vectors = np.stack([gist.vector for _, gist in heard])
        log_odds, sentence_weights = self.heads[cohort].run(None, {"rows": vectors})
        heat = heat_map(heard, sentence_weights, encoder)
        return Learnt(probability_of(log_odds.item()), self.thresholds[cohort], cohort, heat)

    def with_gists(self, pieces: list[Piece], encoder: TokenEncoder) -> list[tuple[Piece, Gist]]:
        unheard = list(dict.fromkeys(piece.passage for piece in pieces if piece.gist is None))
        made: dict[Passage, Gist | None] = {}
        for first in range(0, len(unheard), PIECES_PER_STEP):
            step = unheard[first : first + PIECES_PER_STEP]
            made |= dict(zip(step, self.condense(encoder.states(step)), strict=True))
        return [(piece, gist) for piece in pieces if (gist := piece.gist or made[piece.passage])]


def heat_map(
    heard: list[tuple[Piece, Gist]], sentence_weights: np.ndarray, encoder: TokenEncoder
) -> list[Heat]:
    """The sentence's weight times the root of the token's. A word has the heat of its hottest token."""
    heats = [
        weight * np.sqrt(gist.token_weights)
        for (_, gist), weight in zip(heard, sentence_weights, strict=True)
    ]
    peaks = [float(heat.max()) for heat in heats]
    greatest = max(peaks)
    words: dict[Span, float] = defaultdict(float)
    for (piece, _), heat, peak in zip(heard, heats, peaks, strict=True):
        if peak >= FAINTEST_HEAT * greatest:
            for (start, end), share in zip(
                encoder.bounds(piece.passage), (heat / greatest).tolist(), strict=True
            ):
                if share >= FAINTEST_HEAT and start < end:
                    span = piece.in_note(start, end)
                    words[span] = max(words[span], share)
    hottest = sorted(words, key=words.__getitem__, reverse=True)[:MOST_HEATED_WORDS]
    return [Heat(*span, round(words[span], 2)) for span in sorted(hottest)]
