"""Run the pack's two networks through ONNX Runtime."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ml_engine.reader.tokens import Tokens

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

# The gate sees this far to either side of a token, so this much padding keeps sentences apart.
GATE_REACH = 3
# Enough to keep the matrix units busy, and few enough to stay in the processor's cache.
TOKENS_PER_RUN = 384


def open_session(path: Path, threads: int) -> "InferenceSession":
    # The variable counts only if it is set before the library loads.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # The graphs are fused when they are written. The runtime's own fusion of the residual and its
    # layer norm is several times slower than the two steps apart.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # A memory plan is kept for each shape of input, and there are thousands of shapes.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def end_to_end(sentences: Sequence[Tokens]) -> tuple[np.ndarray, np.ndarray]:
    """The sentences as one padded row for the gate, and where each sentence's body starts and ends."""
    padding = [0] * GATE_REACH
    ids, bounds = [*padding], []
    for sentence in sentences:
        ids += sentence.heading
        bounds.append((len(ids), len(ids) + len(sentence.body)))
        ids += sentence.body
        ids += padding
    return np.array(ids), np.array(bounds)


class Gate:
    """A small convolutional network that says whether a sentence may hold any finding at all."""

    def __init__(self, path: Path) -> None:
        self.session = open_session(path, threads=1)

    def odds(self, sentences: Sequence[Tokens]) -> np.ndarray:
        ids, bounds = end_to_end(sentences)
        (token_odds,) = self.session.run(None, {"ids": ids})
        return np.add.reduceat(token_odds.ravel(), bounds.ravel())[::2]


class Encoded(NamedTuple):
    """A row for each token of a sentence's body."""

    logits: np.ndarray
    states: np.ndarray


class Encoder:
    """The transformer, which gives each token a logit for each label."""

    def __init__(self, path: Path, threads: int) -> None:
        self.session = open_session(path, threads)

    def encode(self, sentences: Sequence[Tokens]) -> list[Encoded]:
        """Only windows of one length share a run. With no padding, none can affect another."""
        windows = [list(sentence.windows()) for sentence in sentences]
        places = defaultdict(list)
        for index, each in enumerate(windows):
            for part, window in enumerate(each):
                places[len(window.ids)].append((index, part))
        scored = {}
        for length, alike in places.items():
            rows = TOKENS_PER_RUN // length
            for first in range(0, len(alike), rows):
                run = {(index, part): windows[index][part] for index, part in alike[first : first + rows]}
                ids = np.array([window.ids for window in run.values()])
                in_heading = np.arange(length) < np.array(
                    [[window.heading_length] for window in run.values()]
                )
                outputs = self.session.run(None, {"ids": ids, "in_heading": in_heading.astype(np.int64)})
                for (place, window), *results in zip(run.items(), *outputs, strict=True):
                    scored[place] = [result[window.scored] for result in results]
        return [
            Encoded(
                *map(np.concatenate, zip(*(scored[index, part] for part in range(len(each))), strict=True))
            )
            for index, each in enumerate(windows)
        ]
