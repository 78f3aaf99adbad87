"""The gate's network and its training."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits

from ml_engine.reader.graphs import GATE_REACH, end_to_end
from ml_engine.reader.tokens import Tokens, WordPieces
from ml_engine.reader.training.stream import ExampleStream

WIDTH = 64
SENTENCES_PER_BATCH = 128
RATE = 3e-3
# Dropping a finding costs accuracy; passing an empty sentence costs only time.
POSITIVE_WEIGHT = 3.0


class GateNetwork(nn.Module):
    """Words enter by their pretrained meaning, so one that training never saw is judged like its kin."""

    meanings: torch.Tensor

    def __init__(self, word_embeddings: torch.Tensor) -> None:
        super().__init__()
        self.register_buffer("meanings", nn.functional.layer_norm(word_embeddings, word_embeddings.shape[1:]))
        self.project = nn.Linear(word_embeddings.shape[1], WIDTH)
        self.convolutions = nn.ModuleList(nn.Conv1d(WIDTH, WIDTH, 3, padding=1) for _ in range(GATE_REACH))
        self.score = nn.Conv1d(WIDTH, 1, 1)
        self.dropout = nn.Dropout(0.2)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        states = self.dropout(self.project(self.meanings[ids])).T
        for convolution in self.convolutions:
            states = states + convolution(states).relu()
        return self.score(states)[0]

    def sentence_logits(self, sentences: Sequence[Tokens]) -> torch.Tensor:
        ids, bounds = end_to_end(sentences)
        logits = self(torch.as_tensor(ids, device=self.meanings.device))
        longest = np.arange(np.diff(bounds).max())
        places = np.minimum(bounds[:, :1] + longest, bounds[:, 1:] - 1)
        return logits[torch.as_tensor(places)].amax(1)


def fit_gate(gate: GateNetwork, stream: ExampleStream, pieces: WordPieces, steps: int) -> None:
    optimizer = torch.optim.AdamW(gate.parameters(), RATE, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 1 - step / steps)
    examples = (example for _, example in stream)
    for _ in range(steps):
        batch = list(islice(examples, SENTENCES_PER_BATCH))
        logits = gate.sentence_logits([pieces.encode(example.heading, example.text) for example in batch])
        wanted = logits.new_tensor([bool(example.labels) for example in batch])
        binary_cross_entropy_with_logits(
            logits, wanted, pos_weight=logits.new_tensor(POSITIVE_WEIGHT)
        ).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    gate.eval()
