"""A linear-chain conditional random field that labels each token with a syndrome, or with none."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import pycrfsuite

from ml_engine.codebook import SYNDROMES, Assertion
from ml_engine.reader.evidence import Finding
from ml_engine.reader.labels import parts_of
from ml_engine.reader.passages import Passage
from ml_engine.reader.training.examples import Example
from ml_engine.reference.geriatric.codes import TOKEN, syndrome_coded
from ml_engine.reference.geriatric.features import Feature, features_of
from ml_engine.reference.notes import Verdict
from ml_engine.teaching import Progress

NOTHING = "O"
PRESENT = {code: f"{code}:{Assertion.PRESENT}" for code in SYNDROMES}
# As in the paper, a denied mention is no mention. A note-level rule needs this one denial.
TAUGHT = {*PRESENT.values(), f"social_support_lack:{Assertion.NEGATED}"}

Settings = dict[str, Any]
DEFAULTS: Settings = {"algorithm": "l2sgd", "c2": 0.02, "max_iterations": 20}
ALL_FEATURES = frozenset(Feature)


@dataclass(frozen=True, slots=True)
class Crf:
    weights: bytes  # CRFsuite's own format.
    features: Collection[Feature]

    def __call__(self, passages: Sequence[Passage]) -> list[Verdict]:
        tagger = pycrfsuite.Tagger()
        with tagger.open_inmemory(self.weights):
            return [Verdict(self.findings(tagger, passage)) for passage in passages]

    def findings(self, tagger: pycrfsuite.Tagger, passage: Passage) -> list[Finding]:
        tokens, bounds = tokens_in(passage.text)
        labels = tagger.tag(features_of(passage.heading, tokens, self.features))
        scores = {at: tagger.marginal(label, at) for at, label in enumerate(labels) if label != NOTHING}
        if Feature.CODE_LIST_AFTER in self.features:
            for at, token in enumerate(tokens):
                if syndrome := syndrome_coded(token):
                    labels[at], scores[at] = PRESENT[syndrome], 1.0
        runs = ((label, list(run)) for label, run in groupby(range(len(labels)), labels.__getitem__))
        return [
            Finding(
                *parts_of(label),
                bounds[run[0]][0],
                bounds[run[-1]][1],
                round(fmean(scores[at] for at in run), 3),
            )
            for label, run in runs
            if label != NOTHING
        ]


class Trainer(pycrfsuite.BaseTrainer):
    """Holds the examples' features, for any number of fits."""

    def __init__(
        self, examples: Iterable[Example], features: Collection[Feature], progress: Progress
    ) -> None:
        super().__init__()
        self.features, self.progress = features, progress
        for example in examples:
            tokens, bounds = tokens_in(example.text)
            # With no phrase marked, there is no telling which tokens to label.
            if tokens and TAUGHT.isdisjoint(example.unmarked):
                self.append(features_of(example.heading, tokens, features), labels_of(example, bounds))

    def fit(self, settings: Settings) -> Crf:
        self.select(settings["algorithm"])
        self.set_params({name: value for name, value in settings.items() if name != "algorithm"})
        self.set("feature.possible_transitions", True)
        self.passes, self.most_passes = 0, settings["max_iterations"]
        with TemporaryDirectory() as folder:
            self.train(f"{folder}/weights")
            return Crf(Path(folder, "weights").read_bytes(), self.features)

    def message(self, message: str) -> None:
        if message.startswith(("***** Epoch", "***** Iteration")):
            self.passes += 1
            self.progress(0.9 * self.passes / self.most_passes, "Training")


def train_crf(
    examples: Iterable[Example],
    features: Collection[Feature] = ALL_FEATURES,
    settings: Settings = DEFAULTS,
    progress: Progress = lambda share, step: None,
) -> Crf:
    return Trainer(examples, features, progress).fit(settings)


def tokens_in(text: str) -> tuple[list[str], list[tuple[int, int]]]:
    """CRFsuite takes UTF-8, which cannot hold half of a surrogate pair."""
    found = list(TOKEN.finditer(text.encode(errors="replace").decode()))
    return [token[0] for token in found], [token.span() for token in found]


def labels_of(example: Example, bounds: list[tuple[int, int]]) -> list[str]:
    ends = list(accumulate(len(part.text) for part in example.parts))
    parts = (example.parts[bisect_right(ends, start)] for start, _ in bounds)
    return [min(part.labels & TAUGHT, default=NOTHING) for part in parts]
