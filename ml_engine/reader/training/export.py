"""Write the trained networks as ONNX.

The encoder's matrices are 8-bit, with activation scales fixed here from sample sentences. Scales
found at run time would make a sentence's result depend on the others in its batch.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import numpy as np
import torch
from torch import nn
from transformers.models.bert.modeling_bert import BertEmbeddings, BertLayer, BertSelfAttention

from ml_engine.reader.pack import LOWER, UPPER
from ml_engine.reader.tokens import WINDOW_TOKENS
from ml_engine.reader.training.batches import Batch
from ml_engine.reader.training.gate import GateNetwork
from ml_engine.reader.training.onnx_graph import Graph, quantize_rows
from ml_engine.reader.training.tagger import Tagger

# Processors without VNNI add pairs of products in 16 bits: 2 * 255 * 63 fits, and 2 * 255 * 127 does not.
WEIGHT_LIMIT = 63

Ranges = dict[nn.Module, tuple[torch.Tensor, torch.Tensor]]


@torch.no_grad()
def input_ranges(tagger: Tagger, batches: Iterable[Batch]) -> Ranges:
    """The least and greatest value that each channel of each linear layer is given."""
    ranges: Ranges = {}

    def watch(layer: nn.Module, inputs: tuple[torch.Tensor, ...]) -> None:
        low, high = inputs[0][batch.window > 0].float().aminmax(dim=0)
        known_low, known_high = ranges.get(layer, (low, high))
        ranges[layer] = torch.minimum(low, known_low), torch.maximum(high, known_high)

    linear_layers = (layer for layer in tagger.encoder.modules() if isinstance(layer, nn.Linear))
    hooks = [layer.register_forward_pre_hook(watch) for layer in linear_layers]
    for batch in batches:
        tagger(batch)
    for hook in hooks:
        hook.remove()
    return ranges


@dataclass(frozen=True, slots=True)
class Quantized:
    """The operands of an 8-bit matrix product."""

    inputs: str
    input_scale: torch.Tensor
    input_zero: torch.Tensor
    weights: torch.Tensor
    weight_scales: torch.Tensor
    bias: torch.Tensor


class EncoderGraph(Graph):
    def __init__(self, ranges: Ranges) -> None:
        super().__init__({"ids": ["rows", "tokens"], "in_heading": ["rows", "tokens"]})
        self.ranges = ranges

    def embed(self, embeddings: BertEmbeddings) -> str:
        length = self.add("Shape", "ids", start=1)
        positions = self.add(
            "Slice", embeddings.position_embeddings.weight[:WINDOW_TOKENS], np.array([0]), length
        )
        kinds = self.add("Gather", embeddings.token_type_embeddings.weight, "in_heading")
        words = self.look_up(embeddings.word_embeddings.weight, "ids")
        return self.add_and_normalize(words, self.add("Add", kinds, positions), embeddings.LayerNorm)

    def transform(self, states: str, layer: BertLayer) -> str:
        attended = self.linear(self.attend(states, layer.attention.self), layer.attention.output.dense)
        states = self.add_and_normalize(states, attended, layer.attention.output.LayerNorm)
        widened = self.add("Gelu", self.linear(states, layer.intermediate.dense))
        return self.add_and_normalize(
            states, self.linear(widened, layer.output.dense), layer.output.LayerNorm
        )

    def classify(self, states: str, weights: torch.Tensor, bias: torch.Tensor) -> str:
        return self.add("Add", self.add("MatMul", states, weights.T), bias)

    def attend(self, states: str, attention: BertSelfAttention) -> str:
        q = self.quantize(states, attention.query, attention.key, attention.value)
        operands = q.inputs, q.weights, q.bias, q.input_scale, q.weight_scales, "", q.input_zero
        heads = len(attention.query.weight) // attention.attention_head_size
        return self.add("QAttention", *operands, num_heads=heads)

    def linear(self, states: str, layer: nn.Linear) -> str:
        q = self.quantize(states, layer)
        operands = q.inputs, q.weights, q.input_scale, q.weight_scales, q.input_zero, "", q.bias
        return self.add("MatMulIntegerToFloat", *operands)

    def add_and_normalize(self, first: str, second: str, norm: nn.LayerNorm) -> str:
        return self.add(
            "LayerNormalization", self.add("Add", first, second), norm.weight, norm.bias, epsilon=norm.eps
        )

    def quantize(self, states: str, *layers: nn.Linear) -> Quantized:
        """A few channels are far louder than the rest, so part of their range is moved into the weights."""
        low, high = self.ranges[layers[0]]
        weights = torch.cat([layer.weight for layer in layers])
        loudness = (torch.maximum(-low, high).clamp(min=1e-3) / weights.abs().amax(0).clamp(min=1e-3)).sqrt()
        least, most = (low / loudness).min().clamp(max=0), (high / loudness).max().clamp(min=1e-3)
        scale = (most - least) / 255
        zero = (-least / scale).round().to(torch.uint8)
        inputs = self.add("QuantizeLinear", self.add("Mul", states, 1 / loudness), scale, zero)
        whole, scales = quantize_rows(weights * loudness, WEIGHT_LIMIT)
        return Quantized(inputs, scale, zero, whole.T, scales, torch.cat([layer.bias for layer in layers]))


@torch.no_grad()
def export_encoder(tagger: Tagger, samples: Iterable[Batch], folder: Path) -> None:
    graph, layers = EncoderGraph(input_ranges(tagger, samples)), list(tagger.encoder.encoder.layer)
    states = reduce(graph.transform, layers[: tagger.lower_layers], graph.embed(tagger.encoder.embeddings))
    graph.save([graph.classify(states, tagger.lookout.weight, tagger.lookout.bias), states], folder / LOWER)
    graph.continue_from(states)
    states = reduce(graph.transform, layers[tagger.lower_layers :], states)
    graph.save([graph.classify(states, tagger.label_weights, tagger.bias), states], folder / UPPER)


@torch.no_grad()
def export_gate(gate: GateNetwork, path: Path) -> None:
    graph = Graph({"ids": ["tokens"]})
    states = graph.look_up(gate.embed(torch.arange(len(gate.meanings), device=gate.meanings.device)), "ids")
    states = graph.add("Unsqueeze", graph.add("Transpose", states), np.array([0]))
    for layer in gate.layers:
        kernel = layer.get_parameter("weight").unflatten(1, (3, -1)).mT
        mixed = graph.add("Conv", states, kernel, layer.get_parameter("bias"), pads=[1, 1])
        states = graph.add("Add", states, graph.add("Relu", mixed))
    logits = graph.add("Conv", states, gate.topics.weight[..., None], gate.topics.bias)
    graph.save([graph.add("ReduceSum", graph.add("Exp", logits), np.array([1]))], path)
