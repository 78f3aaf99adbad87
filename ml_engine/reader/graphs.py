"""Run the pack's networks through ONNX Runtime."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ml_engine.reader.tokens import Tokens, Window

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

# The gate sees this far to either side of a token, so this much padding keeps sentences apart.
GATE_REACH = 3
# Enough to keep the matrix units busy, and few enough to stay in the processor's cache.
TOKENS_PER_RUN = 384
# A sentence whose odds of holding any finding are lower than this stops after the lower layers.
LOOKOUT_ODDS = 0.1

# Each by the place of its sentence, and its own place in that sentence.
Windows = dict[tuple[int, int], Window]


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

    def __init__(self, lower: Path, upper: Path, threads: int) -> None:
        self.lower, self.upper = open_session(lower, threads), open_session(upper, threads)
        self.joint = self.upper.get_inputs()[0].name

    def encode(self, sentences: Sequence[Tokens]) -> list[Encoded]:
        return list(self.encode_promising(sentences, [True] * len(sentences)).values())

    def encode_promising(self, sentences: Sequence[Tokens], must_read: Sequence[bool]) -> dict[int, Encoded]:
        """By their places, those that must be read and those in which the lookout suspects a finding."""
        windows = {
            (index, part): window
            for index, sentence in enumerate(sentences)
            for part, window in enumerate(sentence.windows())
        }
        odds, halfway = np.zeros(len(sentences)), {}
        for run in in_runs(windows):
            for (place, window), logits, states in zip(run.items(), *self.run_lower(run), strict=True):
                odds[place[0]] += np.exp(logits[window.scored]).sum()
                halfway[place] = states
        goes_on = (odds >= LOOKOUT_ODDS) | np.array(must_read, bool)
        finished = {}
        for run in in_runs({place: window for place, window in windows.items() if goes_on[place[0]]}):
            outputs = self.upper.run(None, {self.joint: np.stack([halfway.pop(place) for place in run])})
            for (place, window), logits, states in zip(run.items(), *outputs, strict=True):
                finished[place] = Encoded(logits[window.scored], states[window.scored])
        by_sentence = groupby(sorted(finished), key=itemgetter(0))
        return {index: joined([finished[place] for place in places]) for index, places in by_sentence}

    def run_lower(self, run: Windows) -> Sequence[np.ndarray]:
        ids = np.array([window.ids for window in run.values()])
        in_heading = np.arange(ids.shape[1]) < np.array([[window.heading_length] for window in run.values()])
        return self.lower.run(None, {"ids": ids, "in_heading": in_heading.astype(np.int64)})


def in_runs(windows: Windows) -> Iterator[Windows]:
    """Only windows of one length share a run. With no padding, none can affect another."""
    by_length = defaultdict(list)
    for place, window in windows.items():
        by_length[len(window.ids)].append((place, window))
    for length, alike in by_length.items():
        rows = TOKENS_PER_RUN // length
        yield from (dict(alike[first : first + rows]) for first in range(0, len(alike), rows))


def joined(parts: list[Encoded]) -> Encoded:
    return parts[0] if len(parts) == 1 else Encoded(*map(np.concatenate, zip(*parts, strict=True)))
