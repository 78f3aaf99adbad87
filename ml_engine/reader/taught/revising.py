"""Revise the networks' findings by a site's glossary, head and labelled signs."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ml_engine.codebook import FACTORS, Kind
from ml_engine.codebook.suicidality import LEVELS
from ml_engine.reader.evidence import THRESHOLD, Finding
from ml_engine.reader.labels import label_of, parts_of
from ml_engine.reader.networks import Networks
from ml_engine.reader.pack import LOWER, TAUGHT
from ml_engine.reader.passages import Passage, Sight
from ml_engine.reader.taught.glossary import Glossary, Reworded
from ml_engine.reader.taught.head import Head, Weights
from ml_engine.reader.taught.settings import settings_of
from ml_engine.reader.taught.signs import Held, as_labelled, sign_key
from ml_engine.reader.taught.words import WordReader
from ml_engine.reader.tokens import WordPieces

# A lesson's word is fitted to score 1, and all others 0.
ADDING_SCORE, DROPPING_SCORE = 0.4, 0.6
# Once the networks have found one of these, nothing that a quick update has learnt takes it away.
PROTECTED = LEVELS.keys() | {
    code
    for code, factor in FACTORS.items()
    if factor.category in ("Suicidal", "Homicidal") and factor.kind is Kind.ABNORMAL
}


@dataclass(frozen=True)
class Taught:
    glossary: Glossary
    head: Head
    added: Mapping[str, list[str]]  # Each label, with the settings in which it holds.
    dropped: list[str]
    signs: Mapping[str, Held]  # By `sign_key`.

    @classmethod
    def load(cls, folder: Path, pieces: WordPieces) -> "Taught":
        with np.load(folder / TAUGHT, allow_pickle=False) as arrays:
            wordings, added, dropped, signs = json.loads(arrays["tables"].tobytes())
            weights = Weights(*(arrays[name] for name in Weights._fields))
        head = Head(weights, len(added), WordReader(pieces, folder / LOWER))
        return cls(Glossary(wordings), head, added, dropped, signs)

    def save(self, folder: Path) -> None:
        tables = json.dumps([self.glossary.wordings, self.added, self.dropped, self.signs]).encode()
        np.savez(folder / TAUGHT, tables=np.frombuffer(tables, np.uint8), **self.head.weights._asdict())

    def revise(
        self, passages: Sequence[Passage], sights: Mapping[Passage, Sight], networks: Networks
    ) -> dict[Passage, tuple[Finding, ...]]:
        """`sights` has those that the networks read to the end."""
        generalised = self.generalise(passages, sights, networks)
        revised = {}
        for passage in passages:
            findings = generalised.get(passage, [])
            if (held := self.signs.get(sign_key(passage))) is not None:
                findings = as_labelled(passage.text, held, findings)
            untaught = sights[passage].findings if passage in sights else ()
            codes = {finding.code for finding in findings}
            revised[passage] = (*findings, *(f for f in untaught if f.code in PROTECTED - codes))
        return revised

    def generalise(
        self, passages: Sequence[Passage], sights: Mapping[Passage, Sight], networks: Networks
    ) -> dict[Passage, list[Finding]]:
        reworded = {passage: self.glossary.reword(passage.text) for passage in passages}
        awake = {passage for passage, wording in reworded.items() if self.head.wakes(wording.text)}
        as_read = {
            passage: Passage(passage.heading, wording.text)
            for passage, wording in reworded.items()
            if wording.swaps or passage in sights or passage in awake
        }
        seen = {**sights, **networks.look([each for each in as_read.values() if each not in sights])}
        kept, proposed = {}, []
        for passage, read in as_read.items():
            is_trusted = passage in sights or reworded[passage].swaps
            findings = seen[read].findings if is_trusted else ()
            kept[passage] = list(findings)
            if passage in awake or any(label_of(f.code, f.assertion) in self.dropped for f in findings):
                kept[passage], new = self.judge(read.text, findings, seen[read].states)
                proposed += [(passage, finding) for finding in new if passage in awake]
        places = [(as_read[passage], finding.start, finding.end) for passage, finding in proposed]
        for (passage, finding), setting in zip(proposed, settings_of(places, networks), strict=True):
            is_new = all(other.code != finding.code for other in kept[passage])
            if is_new and setting in self.added[label_of(finding.code, finding.assertion)]:
                kept[passage].append(finding)
        return {
            passage: [as_written(finding, reworded[passage]) for finding in findings]
            for passage, findings in kept.items()
        }

    def judge(
        self, text: str, findings: Sequence[Finding], states: np.ndarray
    ) -> tuple[list[Finding], list[Finding]]:
        """The findings that stand, and those that the head would add."""
        if not (words := self.head.reader.words_in(text, states)).texts:
            return list(findings), []
        adding, dropping = np.hsplit(self.head.scores(words), [len(self.added)])

        def is_dropped(finding: Finding) -> bool:
            if (label := label_of(finding.code, finding.assertion)) not in self.dropped:
                return False
            scores = dropping[words.within(finding.start, finding.end), self.dropped.index(label)]
            return bool((scores >= DROPPING_SCORE).any())

        kept = [finding for finding in findings if not is_dropped(finding)]
        new = [
            Finding(*parts_of(label), words.spans[first][0], words.spans[last][1], confidence(score))
            for label, scores, best in zip(self.added, adding.T, adding.max(axis=0).tolist(), strict=True)
            if best >= ADDING_SCORE and all(finding.code != parts_of(label)[0] for finding in kept)
            for first, last, score in runs_in(scores.tolist())
        ]
        return kept, sorted(new, key=lambda finding: -finding.score)


def runs_in(scores: list[float]) -> Iterator[tuple[int, int, float]]:
    first = None
    for at, score in enumerate([*scores, 0.0]):
        if score >= ADDING_SCORE and first is None:
            first = at
        elif score < ADDING_SCORE and first is not None:
            yield first, at - 1, max(scores[first:at])
            first = None


def confidence(score: float) -> float:
    """On the networks' scale, where a finding starts at their threshold."""
    return round(min(THRESHOLD + (1 - THRESHOLD) * (score - ADDING_SCORE) / (1 - ADDING_SCORE), 0.99), 3)


def as_written(finding: Finding, reworded: Reworded) -> Finding:
    start, end = reworded.span_before(finding.start, finding.end)
    return replace(finding, start=start, end=end)
