"""Fit the general model, then each disease's from it."""

import copy
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ml_engine.functioning.estimate import Cohort
from ml_engine.functioning.examples import Options
from ml_engine.functioning.training.corpus import Corpus
from ml_engine.functioning.training.network import Head, Summarizer
from ml_engine.functioning.training.pretrained import Pretrained

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
LARGEST_GRADIENT = 1.0

Lessons = dict[Cohort, list[int]]  # The notes that train each model, by their place in the corpus.


@dataclass
class Fitting:
    corpus: Corpus
    options: Options
    learning_rate: float  # Of the layers above the encoder, which start from nothing.
    encoder: Pretrained | None  # Only if it is to be fine-tuned.

    def __post_init__(self) -> None:
        torch.manual_seed(0)
        self.chance = Random(0)
        self.encoder = self.encoder and copy.deepcopy(self.encoder).to(DEVICE)
        width = self.encoder.width if self.encoder else max(each.shape[1] for each in self.corpus.inputs)
        self.words = Summarizer(width).to(DEVICE)
        self.heads = {Cohort.GENERAL: Head().to(DEVICE)}

    def fit(self, lessons: Lessons, report: Callable[[float], None]) -> "Fitting":
        general = self.heads[Cohort.GENERAL]
        token_level = nn.ModuleList(filter(None, [self.words, self.encoder]))
        groups: list[dict[str, Any]] = [{"params": [*self.words.parameters(), *general.parameters()]}]
        if self.encoder:
            groups.append({"params": list(self.encoder.parameters()), "lr": self.options.learning_rate})
        token_level.train()
        self.train(general, groups, lessons[Cohort.GENERAL], self.sentence_vectors, report)
        token_level.eval()
        # The token level stays as it is, so that one pass over a sentence serves every model.
        for cohort in sorted(lessons.keys() - {Cohort.GENERAL}):
            head = self.heads[cohort] = copy.deepcopy(general)
            fixed = self.fixed_vectors(lessons[cohort])
            self.train(head, head.parameters(), lessons[cohort], lambda notes: [fixed[at] for at in notes])  # noqa: B023
        return self

    def train(
        self,
        head: Head,
        parameters: Iterable,
        notes: list[int],
        vectors_of: Callable[[list[int]], Sequence[Tensor]],
        report: Callable[[float], None] = lambda share: None,
    ) -> None:
        optimizer = torch.optim.Adam(parameters, lr=self.learning_rate)
        weights = [each for group in optimizer.param_groups for each in group["params"]]
        severe = [at for at in notes if self.corpus.examples[at].is_severe]
        others = [at for at in notes if not self.corpus.examples[at].is_severe]
        batches = [
            batch for _ in range(self.options.epochs) for batch in self.balanced_batches(severe, others)
        ]
        head.train()
        for step, batch in enumerate(batches):
            report(step / len(batches))
            truth = torch.tensor([float(self.corpus.examples[at].is_severe) for at in batch], device=DEVICE)
            loss = nn.functional.binary_cross_entropy_with_logits(
                head.balanced_log_odds(vectors_of(batch)), truth
            )
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(weights, LARGEST_GRADIENT)
            optimizer.step()
        head.eval().prior.fill_(math.log((len(severe) + 1) / (len(others) + 1)))

    def balanced_batches(self, severe: list[int], others: list[int]) -> list[list[int]]:
        """One epoch: as many of each class, the commoner drawn afresh."""
        count = min(len(severe), len(others))
        return self.in_batches(
            self.chance.sample(
                self.chance.sample(severe, count) + self.chance.sample(others, count), 2 * count
            )
        )

    def in_batches(self, notes: list[int]) -> list[list[int]]:
        size = self.options.batch_size
        return [notes[first : first + size] for first in range(0, len(notes), size)]

    def sentence_vectors(self, notes: list[int]) -> Sequence[Tensor]:
        pieces = [at for note in notes for at in self.corpus.notes[note]]
        distinct = sorted(set(pieces), key=lambda at: (len(self.corpus.inputs[at]), at))
        inputs = [torch.from_numpy(self.corpus.inputs[at]).to(DEVICE) for at in distinct]
        vectors = self.words.vectors(self.encoder.states(inputs) if self.encoder else inputs)
        row_of = {at: row for row, at in enumerate(distinct)}
        return vectors[[row_of[at] for at in pieces]].split([len(self.corpus.notes[note]) for note in notes])

    @torch.no_grad()
    def fixed_vectors(self, notes: list[int]) -> dict[int, Tensor]:
        vectors = (each for batch in self.in_batches(notes) for each in self.sentence_vectors(batch))
        return dict(zip(notes, vectors, strict=True))

    @torch.no_grad()
    def probabilities(self, notes: list[int]) -> np.ndarray:
        """Each from the model that would be picked for the note."""
        general = self.heads[Cohort.GENERAL]
        return np.array(
            [
                self.heads.get(self.corpus.examples[at].cohort, general)(vectors)[0].sigmoid().item()
                for at, vectors in self.fixed_vectors(notes).items()
            ]
        )
