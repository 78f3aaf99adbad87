import warnings
from pathlib import Path

import torch


def export(network: torch.nn.Module, name: str, sample: torch.Tensor, varies: int, path: Path) -> None:
    """Writes a network of one input as ONNX. `varies` is the axis that may have any length."""
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but its successor fixes a GRU's length at the sample's.
        warnings.simplefilter("ignore")
        lengths = {name: {varies: "length"}}
        torch.onnx.export(
            network.cpu().eval(), (sample,), path, input_names=[name], dynamic_axes=lengths, dynamo=False
        )
