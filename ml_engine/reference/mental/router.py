"""A Siamese network that says which categories a sentence belongs to, or that it is "not SA".

Two sentences pass through the same tower, and their product is trained to say whether they share a class.
A new sentence is then compared with the mean of each class's exemplars.
"""

from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf
from scipy.special import expit

from ml_engine.reference.mental.batches import batches, padded
from ml_engine.reference.mental.networks import tower_network
from ml_engine.reference.mental.signs import Sign
from ml_engine.reference.mental.vectors import WordVectors

EPOCHS, BATCH, RATE = 30, 128, 0.002
LEAST_STEPS = 150
# Two sentences whose product is this are as likely as not to share a class.
EVEN_ODDS = 3.0
# Few pairs share a class. Unweighted, the rare categories are never told apart.
SHARING_WEIGHT = 5.0
# A unit can still say no, so the router leans towards sending.
LIKENESS_TO_ROUTE = 0.4


class Router:
    def __init__(self, vectors: WordVectors, signs: Sequence[Sign], members: np.ndarray) -> None:
        """`members` has a row for each sign and a column for each category."""
        keras.utils.set_random_seed(0)
        self.vectors, self.tower = vectors, tower_network(vectors.width)
        self.specs = [tf.TensorSpec([None, None, vectors.width]), tf.TensorSpec([None, None])]
        self.run = tf.function(lambda *inputs: self.tower(list(inputs)), self.specs, autograph=False)
        classes = np.column_stack([members, ~members.any(axis=1)])
        if not classes[:, -1].any():
            raise ValueError("The router needs some sentences with no finding.")
        exemplars = [purest(classes, column) for column in range(classes.shape[1])]
        matrices = vectors.matrices(signs)
        self.fit(matrices, classes, exemplars)
        self.means = np.array([self.embed([matrices[at] for at in each]).mean(axis=0) for each in exemplars])

    def fit(self, matrices: list[np.ndarray], classes: np.ndarray, exemplars: list[np.ndarray]) -> None:
        """Each epoch has every sign of a category, and as many others, drawn afresh."""
        signs, not_sa = np.flatnonzero(~classes[:, -1]), np.flatnonzero(classes[:, -1])
        drawn = min(len(signs), len(not_sa))
        steps_in_epoch = -(-(len(signs) + drawn) // BATCH)
        epochs = max(EPOCHS, LEAST_STEPS // steps_in_epoch)
        optimizer = keras.optimizers.Adam(
            keras.optimizers.schedules.CosineDecay(RATE, epochs * steps_in_epoch)
        )
        optimizer.build(self.tower.trainable_variables)

        def step(*tensors: tf.Tensor) -> None:
            words, mask, other_words, other_mask, shares = tensors
            with tf.GradientTape() as tape:
                left, right = self.tower([words, mask], training=True), self.tower([other_words, other_mask])
                logits = tf.matmul(left, right, transpose_b=True) - EVEN_ODDS
                error = tf.reduce_mean(
                    tf.nn.weighted_cross_entropy_with_logits(shares, logits, SHARING_WEIGHT)
                )
            optimizer.apply(tape.gradient(error, self.tower.trainable_variables))

        learn = tf.function(step, [*self.specs, *self.specs, self.specs[1]], autograph=False)
        chance = np.random.default_rng(0)
        for _ in range(epochs):
            rows = np.append(signs, chance.choice(not_sa, drawn, replace=False))
            for places, words, mask in batches([matrices[row] for row in rows], BATCH, chance):
                others = padded([matrices[chance.choice(each)] for each in exemplars])
                learn(words, mask, *others, classes[rows[places]].astype(np.float32))

    def embed(self, matrices: list[np.ndarray]) -> np.ndarray:
        embedded = np.zeros((len(matrices), self.tower.output_shape[1]), np.float32)
        for places, words, mask in batches(matrices, BATCH):
            embedded[places] = self.run(words, mask)
        return embedded

    def route(self, signs: Sequence[Sign]) -> tuple[np.ndarray, np.ndarray]:
        """For each sign and category: how alike they are, and whether the sign is sent there."""
        likeness = expit(self.embed(self.vectors.matrices(signs)) @ self.means.T - EVEN_ODDS)
        own, not_sa = likeness[:, :-1], likeness[:, -1:]
        is_best = own == own.max(axis=1, keepdims=True)
        return own, (own >= LIKENESS_TO_ROUTE) | (is_best & (own > not_sa))


def purest(classes: np.ndarray, column: int) -> np.ndarray:
    """The members of a class that are in the fewest others."""
    places = np.flatnonzero(classes[:, column])
    counts = classes[places].sum(axis=1)
    return places[counts == counts.min()]
