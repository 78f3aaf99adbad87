"""The hierarchical attention network: tokens to sentence vectors, and those to a note's log odds."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

HIDDEN = 32  # In each direction.
DROPOUT = 0.1
ROWS_PER_RUN = 128


class Summarizer(nn.Module):
    """A bidirectional GRU, then attention: softmax(tanh(W h + b) · context)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.onwards = nn.GRU(width, HIDDEN, batch_first=True)
        self.backwards = nn.GRU(width, HIDDEN, batch_first=True)
        self.project = nn.Linear(2 * HIDDEN, 2 * HIDDEN)
        self.context = nn.Linear(2 * HIDDEN, 1, bias=False)

    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """One sequence's vector, and the weight of each row. This is what is exported."""
        ahead, behind = self.onwards(rows[None])[0], self.backwards(rows.flip(0)[None])[0].flip(1)
        states = torch.cat([ahead, behind], -1)[0]
        weights = self.scores(states).softmax(0)
        return weights @ states, weights

    def scores(self, states: Tensor) -> Tensor:
        return self.context(self.project(states).tanh())[..., 0]

    def vectors(self, sequences: Sequence[Tensor]) -> Tensor:
        """The same for many, run together with others of about their length."""
        order = torch.tensor([len(each) for each in sequences]).argsort(stable=True)
        runs = [self.padded([sequences[at] for at in run.tolist()]) for run in order.split(ROWS_PER_RUN)]
        return torch.cat(runs)[order.argsort()]

    def padded(self, sequences: list[Tensor]) -> Tensor:
        # Each direction has its padding last. On a CPU this is much faster than packed sequences.
        rows = nn.functional.dropout(
            pad_sequence(sequences, batch_first=True).float(), DROPOUT, self.training
        )
        lengths = torch.tensor([[len(each)] for each in sequences], device=rows.device)
        places = torch.arange(rows.shape[1], device=rows.device)
        mirror = torch.arange(len(rows), device=rows.device)[:, None], (lengths - 1 - places) % len(places)
        states = torch.cat([self.onwards(rows)[0], self.backwards(rows[mirror])[0][mirror]], -1)
        weights = self.scores(states).masked_fill(places >= lengths, -torch.inf).softmax(1)
        return (weights[..., None] * states).sum(1)


class Head(nn.Module):
    """The sentence level and the classifier. Each cohort has its own."""

    def __init__(self) -> None:
        super().__init__()
        self.sentences = Summarizer(2 * HIDDEN)
        self.classifier = nn.Linear(2 * HIDDEN, 1)
        # Training sees balanced classes. This puts the clinic's own share of severe notes back.
        self.prior = nn.Buffer(torch.zeros(()))

    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        vector, weights = self.sentences(rows)
        return self.classifier(vector) + self.prior, weights

    def balanced_log_odds(self, notes: Sequence[Tensor]) -> Tensor:
        return self.classifier(self.sentences.vectors(notes))[:, 0]
