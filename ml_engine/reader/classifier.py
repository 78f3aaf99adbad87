"""Findings sentence by sentence: the cache, then the gate, then the transformer."""

import hashlib
import json
import re
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ml_engine.reader.evidence import Finding, locate, sentence_scores
from ml_engine.reader.graphs import Encoder, Gate
from ml_engine.reader.pack import ENCODER, GATE, LEXICON, TOKENIZER, Pack
from ml_engine.reader.spelling import Speller
from ml_engine.reader.tokens import Tokens, WordPieces

GATE_ODDS = 0.15
CACHED_SENTENCES = 50_000
# Bounds the logits held at once, whatever the size of the notes.
CHARACTERS_PER_STEP = 120_000
RISK_WORDS = Path(__file__).with_name("risk_words.txt").read_text(encoding="utf-8").splitlines()
MAY_BE_RISK = re.compile(rf"\b(?:{'|'.join(line for line in RISK_WORDS if not line.startswith('#'))})")


class Passage(NamedTuple):
    heading: str
    text: str

    @property
    def key(self) -> bytes:
        """A digest, so that the cache stays small and holds no note text."""
        return hashlib.blake2b(
            f"{self.heading}\0{self.text}".encode(errors="replace"), digest_size=16
        ).digest()

    @property
    def may_be_risk(self) -> bool:
        return bool(MAY_BE_RISK.search(f"{self.heading} {self.text}".lower()))


class Read(NamedTuple):
    findings: tuple[Finding, ...] = ()
    gist: Any = None  # What `condense` made of the sentence; None if the gate stopped it.


# Lets another model share the encoder's pass: it turns each sentence's token states into something small.
Condense = Callable[[list[np.ndarray]], Sequence[Any]]


class SentenceClassifier:
    def __init__(self, pack: Pack, threads: int, condense: Condense | None = None) -> None:
        from tokenizers import Tokenizer

        speller = Speller(**json.loads((pack.folder / LEXICON).read_bytes()))
        self.pieces = WordPieces(Tokenizer.from_file(str(pack.folder / TOKENIZER)), speller)
        self.gate = Gate(pack.folder / GATE)
        self.encoder = Encoder(pack.folder / ENCODER, threads)
        self.condense = condense
        self.cache: OrderedDict[bytes, Read] = OrderedDict()

    def read(self, passages: Sequence[Passage]) -> list[Read]:
        keys = {passage: passage.key for passage in passages}
        found = {passage: self.cache[key] for passage, key in keys.items() if key in self.cache}
        for step in in_steps([passage for passage in keys if passage not in found]):
            found |= self.classify(step)
        for passage, key in keys.items():
            self.cache[key] = found[passage]
            self.cache.move_to_end(key)
        while len(self.cache) > CACHED_SENTENCES:
            self.cache.popitem(last=False)
        return [found[passage] for passage in passages]

    def doubts(self, passages: Sequence[Passage]) -> list[float]:
        """For each, 1 if some label is as likely as not, down to 0 if the reader is sure of them all."""
        doubts = dict.fromkeys(passages, 0.0)
        for step in in_steps(list(doubts)):
            tokens = [self.pieces.encode(*passage) for passage in step]
            passes = self.passes_gate(step, tokens)
            encoded = self.encoder.encode(list(compress(tokens, passes)))
            for passage, (logits, _) in zip(compress(step, passes), encoded, strict=True):
                odds = np.exp(logits.astype(float)).sum(axis=0)
                doubts[passage] = float((4 * odds / (1 + odds) ** 2).max())
        return [doubts[passage] for passage in passages]

    def passes_gate(self, passages: Sequence[Passage], tokens: Sequence[Tokens]) -> list[bool]:
        return [
            bool(sentence.body) and (odds >= GATE_ODDS or passage.may_be_risk)
            for passage, sentence, odds in zip(passages, tokens, self.gate.odds(tokens), strict=True)
        ]

    def classify(self, passages: list[Passage]) -> dict[Passage, Read]:
        found = dict.fromkeys(passages, Read())
        tokens = [self.pieces.encode(*passage) for passage in passages]
        passes = self.passes_gate(passages, tokens)
        encoded = self.encoder.encode(list(compress(tokens, passes)))
        gists = self.condense([each.states for each in encoded]) if self.condense else [None] * len(encoded)
        for passage, (logits, _), gist in zip(compress(passages, passes), encoded, gists, strict=True):
            scores = sentence_scores(logits)
            bounds = self.pieces.word_bounds(passage.text) if scores else []
            found[passage] = Read(locate(passage.text, bounds, logits, scores), gist)
        return found


def in_steps(passages: list[Passage]) -> Iterator[list[Passage]]:
    step, size = [], 0
    for passage in passages:
        step.append(passage)
        size += len(passage.text) + len(passage.heading)
        if size >= CHARACTERS_PER_STEP:
            yield step
            step, size = [], 0
    if step:
        yield step
