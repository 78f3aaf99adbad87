"""Narrow the encoder while it is being trained, by removing what the loss would miss least."""

from dataclasses import dataclass

import torch
from torch import nn
from transformers import BertModel

# Widths that the matrix kernels divide without waste.
WIDTH_STEP = 32


@dataclass(frozen=True, slots=True)
class Block:
    """Channels that some linear layers write, and that one other reads."""

    writers: tuple[nn.Linear, ...]
    reader: nn.Linear

    def worths(self, optimizer: torch.optim.Optimizer) -> torch.Tensor:
        """Each channel's, judged by Adam's squared gradients."""
        weights = self.reader.weight
        return (weights**2 * optimizer.state[weights]["exp_avg_sq"]).sum(0)

    def keep(self, channels: torch.Tensor, optimizer: torch.optim.Optimizer) -> None:
        written = [(weights, 0) for writer in self.writers for weights in writer.parameters()]
        for weights, axis in [*written, (self.reader.weight, 1)]:
            weights.data = weights.index_select(axis, channels)
            state = optimizer.state[weights]
            for moment in "exp_avg", "exp_avg_sq":
                state[moment] = state[moment].index_select(axis, channels)


@torch.no_grad()
def prune_neurons(encoder: BertModel, optimizer: torch.optim.Optimizer, share: float) -> None:
    blocks = [Block((layer.intermediate.dense,), layer.output.dense) for layer in encoder.encoder.layer]
    worths = [block.worths(optimizer) for block in blocks]
    least = torch.cat(worths).quantile(share)
    for block, worth in zip(blocks, worths, strict=True):
        width = WIDTH_STEP * max(1, round(int((worth >= least).sum()) / WIDTH_STEP))
        block.keep(worth.topk(width).indices, optimizer)


@torch.no_grad()
def prune_heads(encoder: BertModel, optimizer: torch.optim.Optimizer, share: float) -> None:
    size = encoder.config.hidden_size // encoder.config.num_attention_heads
    attentions = (layer.attention for layer in encoder.encoder.layer)
    blocks = [
        Block((each.self.query, each.self.key, each.self.value), each.output.dense) for each in attentions
    ]
    worths = [block.worths(optimizer).view(-1, size).sum(1) for block in blocks]
    least = torch.cat(worths).quantile(share, interpolation="lower")
    for block, worth in zip(blocks, worths, strict=True):
        heads = worth.topk(max(1, int((worth >= least).sum()))).indices
        channels = torch.arange(len(worth) * size, device=heads.device).view(-1, size)
        block.keep(channels[heads].flatten(), optimizer)
