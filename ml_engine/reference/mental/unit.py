"""One category's unit: from the words of a sign to its factors."""

from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import product
from math import inf
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from scipy.special import logit

from ml_engine.reference.mental.batches import batches
from ml_engine.reference.mental.networks import unit_network
from ml_engine.reference.mental.signs import Labelled, Sign
from ml_engine.reference.mental.tuning import Method, Settings
from ml_engine.reference.mental.vectors import WordVectors
from ml_engine.reference.sentences import held_out

CUT = 0.5
PATIENCE, MOST_EPOCHS = 10, 60
LEAST_DROP = 0.02
# Once stopped, it learns from the signs that were held out for stopping too.
CLOSING_EPOCHS = 4
# Every category shares a graph with this many outputs, and uses the first few.
OUTPUTS = 32

DEFAULTS: Settings = {
    "rate": 0.004,
    "lstm": 48,
    "attention_layers": (16,),
    "attention_output": "sigmoid",
    "dense_layers": (64, 64),
    "noise": 0.02,
}
SMALL_GRID = {"attention_output": ["sigmoid", "softmax"]}
WIDE_GRID = SMALL_GRID | {
    "rate": [0.004, 0.002],
    "lstm": [48, 128],
    "attention_layers": [(16,), (32, 16)],
    "dense_layers": [(64, 64), (128, 128, 128)],
    "noise": [0.02, 0.05],
}


class Graph:
    """A network traced once. Tracing costs more than fitting a small category, so units take turns in it."""

    def __init__(self, width: int, outputs: int, rate: float, **shape: Any) -> None:
        keras.utils.set_random_seed(0)
        self.network = unit_network(width, outputs, **shape)
        self.optimizer = keras.optimizers.Adam(rate, epsilon=1e-9)
        self.optimizer.build(self.network.trainable_variables)
        self.variables = [*self.network.variables, *self.optimizer.variables]
        self.untrained = [variable.numpy() for variable in self.variables]
        words, table = tf.TensorSpec([None, None, width]), tf.TensorSpec([None, None])
        self.run = tf.function(lambda *inputs: self.network(list(inputs)), [words, table], autograph=False)
        self.learn = tf.function(self.step, [words, table, table], autograph=False)

    def step(self, words: tf.Tensor, mask: tf.Tensor, targets: tf.Tensor) -> None:
        with tf.GradientTape() as tape:
            scores, _ = self.network([words, mask], training=True)
            error = tf.reduce_mean(tf.square(scores[:, : tf.shape(targets)[1]] - targets))
        self.optimizer.apply(tape.gradient(error, self.network.trainable_variables))

    def start_afresh(self, shares: np.ndarray) -> None:
        """Each output starts at its factor's share. From 0.5, squared error drives them all to 0 for good."""
        for variable, value in zip(self.variables, self.untrained, strict=True):
            variable.assign(value)
        bias = self.network.get_layer("factors").bias
        bias.assign(np.resize(logit(shares.clip(0.02, 0.98)), bias.shape))


graph_for = lru_cache(maxsize=64)(Graph)


class Unit:
    def __init__(self, vectors: WordVectors, data: Labelled, settings: Settings) -> None:
        self.vectors, self.codes = vectors, data.codes
        self.graph = graph_for(vectors.width, max(OUTPUTS, len(self.codes)), **settings)
        self.graph.start_afresh(data.targets.mean(axis=0))
        self.chance = np.random.default_rng(0)
        self.errors: list[float] = []
        seen, held = held_out(data.texts, one_in=7)
        parts = (data.rows(seen), data.rows(held)) if seen and held else (data, data)
        self.weights = self.fit(*parts, data)

    def fit(self, seen: Labelled, held: Labelled, both: Labelled) -> list[np.ndarray]:
        matrices, held_matrices = self.vectors.matrices(seen.signs), self.vectors.matrices(held.signs)
        best, best_epoch, least = self.graph.network.get_weights(), 0, inf
        for epoch in range(MOST_EPOCHS):
            self.train_once(matrices, seen.targets)
            error = float(np.square(self.outputs(held_matrices)[0] - held.targets).mean())
            if error < least * (1 - LEAST_DROP):
                best, best_epoch, least = self.graph.network.get_weights(), epoch, error
            self.errors.append(error)
            if epoch - best_epoch == PATIENCE:
                break
        self.graph.network.set_weights(best)
        matrices = self.vectors.matrices(both.signs)
        for _ in range(CLOSING_EPOCHS):
            self.train_once(matrices, both.targets)
        return self.graph.network.get_weights()

    def train_once(self, matrices: list[np.ndarray], targets: np.ndarray) -> None:
        # A small category still takes several steps in an epoch.
        size = min(64, max(16, len(matrices) // 12))
        for places, words, mask in batches(matrices, size, self.chance):
            self.graph.learn(words, mask, targets[places].astype(np.float32))

    def outputs(self, matrices: list[np.ndarray]) -> tuple[np.ndarray, dict[int, np.ndarray]]:
        scores, attention = np.zeros((len(matrices), len(self.codes))), dict[int, np.ndarray]()
        for places, words, mask in batches(matrices, 128):
            given, paid = self.graph.run(words, mask)
            scores[places] = given.numpy()[:, : len(self.codes)]
            attention.update(zip(places.tolist(), paid.numpy(), strict=True))
        return scores, attention

    def read(self, signs: Sequence[Sign]) -> tuple[np.ndarray, list[np.ndarray]]:
        """The scores, and the attention paid to each word of each sign's body."""
        self.graph.network.set_weights(self.weights)
        scores, paid = self.outputs(self.vectors.matrices(signs))
        return scores, [paid[at][len(s.words) - len(s.body) : len(s.words)] for at, s in enumerate(signs)]

    def __call__(self, signs: Sequence[Sign]) -> np.ndarray:
        return self.read(signs)[0]


def unit_method(vectors: WordVectors, is_wide: bool = False) -> Method:
    choices: dict[str, Any] = WIDE_GRID if is_wide else SMALL_GRID
    grid = [DEFAULTS | dict(zip(choices, each, strict=True)) for each in product(*choices.values())]
    return Method(partial(Unit, vectors), grid, CUT)
