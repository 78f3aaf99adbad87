"""Findings sentence by sentence: the cache, the gate, the transformer, then what a site has taught."""

from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ml_engine.reader.evidence import Finding
from ml_engine.reader.networks import Networks
from ml_engine.reader.pack import TAUGHT, Pack
from ml_engine.reader.passages import Passage
from ml_engine.reader.taught.revising import Taught

CACHED_SENTENCES = 50_000
# Bounds the logits held at once, whatever the size of the notes.
CHARACTERS_PER_STEP = 120_000


class Read(NamedTuple):
    findings: tuple[Finding, ...] = ()
    gist: Any = None  # What `condense` made of the sentence; None if it was not read to the end.


# Lets another model share the encoder's pass: it turns each sentence's token states into something small.
Condense = Callable[[list[np.ndarray]], Sequence[Any]]


class SentenceClassifier(Networks):
    def __init__(self, pack: Pack, threads: int, condense: Condense | None = None) -> None:
        super().__init__(pack, threads)
        self.taught = Taught.load(pack.folder, self.pieces) if (pack.folder / TAUGHT).exists() else None
        self.site_codes = pack.site_codes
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

    def classify(self, passages: list[Passage]) -> dict[Passage, Read]:
        found = dict.fromkeys(passages, Read())
        sights = self.sift(passages)
        states = [sight.states for sight in sights.values()]
        gists = self.condense(states) if self.condense else [None] * len(sights)
        for (passage, sight), gist in zip(sights.items(), gists, strict=True):
            found[passage] = Read(sight.findings, gist)
        if self.taught:
            for passage, findings in self.taught.revise(passages, sights, self).items():
                found[passage] = Read(findings, found[passage].gist)
        return found

    def doubts(self, passages: Sequence[Passage]) -> list[float]:
        """For each, 1 if some label is as likely as not, down to 0 if the networks are sure of them all."""
        doubts = dict.fromkeys(passages, 0.0)
        for step in map(self.through_gate, in_steps(list(doubts))):
            for passage, (logits, _) in zip(step, self.encode(step), strict=True):
                odds = np.exp(logits.astype(float)).sum(axis=0)
                doubts[passage] = float((4 * odds / (1 + odds) ** 2).max())
        return [doubts[passage] for passage in passages]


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
