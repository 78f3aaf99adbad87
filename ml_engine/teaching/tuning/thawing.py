"""Run a pack's 8-bit encoder in PyTorch, so that it can be trained, and write it back.

A site has no float weights. The graph and its activation scales are kept as they are, so the encoder that
is written after no training is the one that was read.
"""

from pathlib import Path
from typing import Any

import onnx
import torch
from onnx import NodeProto, helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from ml_engine.reader.pack import LOWER, UPPER
from ml_engine.reader.training.batches import Batch

# As at export: more would saturate processors without VNNI.
WEIGHT_LIMIT = 63
# For each operator, the places of the inputs that are trained.
TRAINED = {"QAttention": (1, 2), "MatMulIntegerToFloat": (1, 6), "LayerNormalization": (1, 2), "MatMul": (1,)}
# And the place of the scales of its 8-bit matrix.
SCALES = {"QAttention": 4, "MatMulIntegerToFloat": 3}


class ThawedEncoder(nn.Module):
    def __init__(self, folder: Path, device: torch.device) -> None:
        super().__init__()
        lower, self.upper = onnx.load(folder / LOWER), onnx.load(folder / UPPER)
        self.nodes = [*lower.graph.node, *self.upper.graph.node]
        self.constants = {
            each.name: torch.tensor(numpy_helper.to_array(each), device=device)
            for each in (*lower.graph.initializer, *self.upper.graph.initializer)
        }
        self.scales = {
            node.input[1]: self.constants[node.input[SCALES[node.op_type]]]
            for node in self.nodes
            if node.op_type in SCALES
        }
        names = [node.input[place] for node in self.nodes for place in TRAINED.get(node.op_type, ())]
        self.trained = nn.ParameterDict(
            {name: nn.Parameter(self.constants[name] * self.scales.get(name, 1.0)) for name in names}
        )
        self.width = len(self.constants[next(iter(self.scales))])
        # The lower layers hold most of what it knows of words that neither lessons nor corpus have.
        for name in names[: len(names) // 2]:
            self.trained[name].requires_grad_(False)

    def whole(self, name: str) -> Tensor:
        return (self.trained[name] / self.scales[name]).round().clamp(-WEIGHT_LIMIT, WEIGHT_LIMIT)

    def as_written(self, name: str) -> Tensor:
        """Training sees the weights rounded, as they will be served. Gradients pass straight through."""
        weights = self.trained[name]
        if name not in self.scales or not weights.requires_grad:
            return weights
        with torch.no_grad():
            rounding = self.whole(name) * self.scales[name] - weights
        return weights + rounding

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The logits and the states of the batch's scored tokens."""
        values: dict[str, Any] = {
            **self.constants,
            **{name: self.as_written(name) for name in self.trained},
            "ids": batch.ids,
            "in_heading": batch.in_heading,
            "": None,
        }
        for node in self.nodes:
            values[node.output[0]] = self.run(node, [values[name] for name in node.input], batch)
        logits, states = (values[each.name].flatten(0, 1)[batch.places] for each in self.upper.graph.output)
        return logits, states

    def run(self, node: NodeProto, inputs: list[Any], batch: Batch) -> Tensor | None:
        options = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        match node.op_type, inputs:
            case "Shape", _:
                return None
            case "Slice", [positions, *_]:
                return positions[batch.positions]
            case "Gather", [table, ids]:
                return table[ids]
            case "Cast", [whole]:
                return whole.float()
            case "Add", [first, second]:
                return first + second
            case "Mul", [first, second]:
                return first * second
            case "MatMul", [states, weights]:
                return states @ weights
            case "Gelu", [states]:
                return functional.gelu(states)
            case "LayerNormalization", [states, weights, bias]:
                return functional.layer_norm(states, weights.shape, weights, bias, options["epsilon"])
            case "QuantizeLinear", [states, scale, zero]:
                return states.clamp(-int(zero) * float(scale), (255 - int(zero)) * float(scale))
            case "MatMulIntegerToFloat", [states, weights, *_, bias]:
                return states @ weights + bias
            case "QAttention", [states, weights, bias, *_]:
                heads = (states @ weights + bias).unflatten(-1, (3, options["num_heads"], -1))
                queries, keys, values = heads.permute(2, 0, 3, 1, 4)
                apart = batch.window[:, None, :, None] != batch.window[:, None, None, :]
                scores = (queries @ keys.mT / queries.shape[-1] ** 0.5).masked_fill(apart, -1e4)
                return (scores.softmax(-1) @ values).transpose(1, 2).flatten(2)
        raise NotImplementedError(f"The encoder has a step that cannot be trained: {node.op_type}.")

    @torch.no_grad()
    def frozen(self) -> bytes:
        """The pack's upper graph, which has all that is trained."""
        for constant in self.upper.graph.initializer:
            if (weights := self.trained.get(constant.name)) is not None:
                if constant.name in self.scales:
                    weights = self.whole(constant.name).to(torch.int8)
                constant.CopyFrom(numpy_helper.from_array(weights.detach().cpu().numpy(), constant.name))
        return self.upper.SerializeToString()
