"""The gate's network and its training."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, dropout, layer_norm

from ml_engine.reader.graphs import GATE_REACH, end_to_end
from ml_engine.reader.tokens import Tokens, WordPieces
from ml_engine.reader.training.stream import ExampleStream
from ml_engine.reader.training.tagger import TOPIC_OF, TOPICS, fast_precision, pooled

WIDTH = 64
SENTENCES_PER_BATCH = 128
RATE = 3e-3


class GateNetwork(nn.Module):
    """Words enter by their pretrained meaning, so one that training never saw is judged like its kin."""

    meanings: torch.Tensor

    def __init__(self, word_embeddings: torch.Tensor) -> None:
        super().__init__()
        self.register_buffer("meanings", layer_norm(word_embeddings, word_embeddings.shape[1:]))
        self.project = nn.Linear(word_embeddings.shape[1], WIDTH)
        self.quirks = nn.Parameter(torch.zeros(len(word_embeddings), WIDTH))
        # Convolutions over three tokens. As matrix products they train several times faster.
        self.layers = nn.ModuleList(nn.Linear(3 * WIDTH, WIDTH) for _ in range(GATE_REACH))
        self.topics = nn.Linear(WIDTH, len(TOPICS))
        nn.init.constant_(self.topics.bias, -6.0)

    def embed(self, ids: torch.Tensor) -> torch.Tensor:
        return self.project(self.meanings[ids]) + self.quirks[ids]

    def forward(self, sentences: Sequence[Tokens]) -> torch.Tensor:
        """Each sentence's logit for each topic."""
        device = self.meanings.device
        ids, bounds = end_to_end(sentences)
        distinct, places = torch.as_tensor(ids, device=device).unique(return_inverse=True)
        with fast_precision(device):
            states = dropout(self.embed(distinct), 0.15, self.training)[places]
            for layer in self.layers:
                states = states + layer(torch.cat([states.roll(1, 0), states, states.roll(-1, 0)], 1)).relu()
            logits = self.topics(states)
        scored = np.concatenate([np.arange(start, end) for start, end in bounds])
        sentence = np.repeat(np.arange(len(sentences)), np.diff(bounds).ravel())
        return pooled(logits[scored].float(), torch.as_tensor(sentence, device=device), len(sentences))


def fit_gate(gate: GateNetwork, stream: ExampleStream, pieces: WordPieces, steps: int) -> None:
    optimizer = torch.optim.AdamW(gate.parameters(), RATE, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 1 - step / steps)
    examples = (example for _, example in stream)
    for _ in range(steps):
        batch = list(islice(examples, SENTENCES_PER_BATCH))
        logits = gate([pieces.encode(example.heading, example.text) for example in batch])
        wanted = torch.zeros(logits.shape)
        for row, example in enumerate(batch):
            wanted[row, [TOPICS.index(TOPIC_OF[label]) for label in example.labels]] = 1
        binary_cross_entropy_with_logits(logits, wanted.to(logits.device)).mul(len(TOPICS)).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    gate.eval()
