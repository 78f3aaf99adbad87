"""A few words for writing ONNX graphs by hand."""

from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

RUNTIME_DOMAIN = "com.microsoft"
RUNTIME_OPERATORS = {"Gelu", "MatMulIntegerToFloat", "QAttention"}

Operand = str | np.ndarray | np.generic | torch.Tensor


class Graph:
    def __init__(self, inputs: dict[str, list[str]]) -> None:
        self.inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, inputs[name]) for name in inputs
        ]
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.numbers = count()

    def add(self, operator: str, *operands: Operand, **attributes: Any) -> str:
        """Append a step and name its result. An operand is an earlier result, a constant, or "" for none."""
        result = f"{operator}_{next(self.numbers)}"
        domain = RUNTIME_DOMAIN if operator in RUNTIME_OPERATORS else ""
        names = [self.name_of(operand) for operand in operands]
        self.nodes.append(helper.make_node(operator, names, [result], domain=domain, **attributes))
        return result

    def name_of(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        values = operand.detach().cpu().numpy() if isinstance(operand, torch.Tensor) else np.asarray(operand)
        self.constants.append(numpy_helper.from_array(values, f"constant_{next(self.numbers)}"))
        return self.constants[-1].name

    def look_up(self, table: torch.Tensor, ids: str) -> str:
        """Rows of a table that is stored in 8 bits, with a scale for each row."""
        whole, scales = quantize_rows(table, limit=127)
        rows = self.add("Cast", self.add("Gather", whole, ids), to=TensorProto.FLOAT)
        return self.add("Mul", rows, self.add("Gather", scales[:, None], ids))

    def save(self, results: list[str], path: Path) -> None:
        outputs = [helper.make_tensor_value_info(result, TensorProto.FLOAT, None) for result in results]
        graph = helper.make_graph(self.nodes, path.stem, self.inputs, outputs, self.constants)
        versions = [helper.make_opsetid("", 18), helper.make_opsetid(RUNTIME_DOMAIN, 1)]
        onnx.save(helper.make_model(graph, opset_imports=versions, ir_version=9), path)

    def continue_from(self, result: str) -> None:
        """Begin a second graph, whose input is a result of the first. No other name is in both."""
        self.inputs = [helper.make_tensor_value_info(result, TensorProto.FLOAT, None)]
        self.nodes, self.constants = [], []


def quantize_rows(matrix: torch.Tensor, limit: int) -> tuple[torch.Tensor, torch.Tensor]:
    scales = matrix.abs().amax(1).clamp(min=1e-8) / limit
    return (matrix / scales[:, None]).round().to(torch.int8), scales
