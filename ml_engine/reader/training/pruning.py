"""Narrow the encoder's feed-forward layers, which take half its time, while it is being trained."""

import torch
from torch import nn

# Widths that the matrix kernels divide without waste.
WIDTH_STEP = 32


@torch.no_grad()
def prune(layers: nn.ModuleList, optimizer: torch.optim.Optimizer, share: float) -> None:
    """Remove the share of all neurons that the loss would miss least, judged by Adam's squared gradients."""
    outgoing = [layer.get_parameter("output.dense.weight") for layer in layers]
    worths = [(weights**2 * optimizer.state[weights]["exp_avg_sq"]).sum(0) for weights in outgoing]
    least = torch.cat(worths).quantile(share)
    for layer, worth in zip(layers, worths, strict=True):
        width = WIDTH_STEP * max(1, round(int((worth >= least).sum()) / WIDTH_STEP))
        kept = worth.topk(width).indices
        for name, axis in (
            ("intermediate.dense.weight", 0),
            ("intermediate.dense.bias", 0),
            ("output.dense.weight", 1),
        ):
            weights = layer.get_parameter(name)
            weights.data = weights.index_select(axis, kept)
            for moment in "exp_avg", "exp_avg_sq":
                optimizer.state[weights][moment] = optimizer.state[weights][moment].index_select(axis, kept)
