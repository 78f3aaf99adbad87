"""The two Keras networks. Sentences come as word vectors padded on the right, with a mask of ones."""

import keras
import tensorflow as tf
from keras import layers, ops

TOWER_WIDTH = 128


class FusedLSTM(layers.LSTM):
    """Keras's LSTM as one TensorFlow operation. On a CPU, its own loop costs more than the arithmetic."""

    def call(self, sequences: tf.Tensor, initial_state: None = None) -> tf.Tensor:
        steps, unused = tf.transpose(sequences, [1, 0, 2]), tf.zeros([self.units])
        start = tf.zeros([tf.shape(sequences)[0], self.units])
        # BlockLSTMV2 has its gates in the order of Keras, but its gradient comes out wrong.
        outputs = tf.raw_ops.BlockLSTM(
            seq_len_max=tf.shape(steps, tf.int64)[0],
            x=steps,
            cs_prev=start,
            h_prev=start,
            w=in_block_order(tf.concat([self.cell.kernel, self.cell.recurrent_kernel], axis=0)),
            b=in_block_order(self.cell.bias),
            forget_bias=0.0,
            cell_clip=-1.0,
            **dict.fromkeys(("wci", "wcf", "wco"), unused),
        )
        return tf.transpose(outputs.h, [1, 0, 2])


def in_block_order(weights: tf.Tensor) -> tf.Tensor:
    entry, forget, cell, output = tf.split(weights, 4, axis=-1)
    return tf.concat([entry, cell, forget, output], axis=-1)


class NoisyDense(layers.Dense):
    """In training, fresh Gaussian noise is added to the weights at each step."""

    def __init__(self, units: int, noise: float) -> None:
        super().__init__(units, activation="tanh")
        self.noise = noise
        self.seeds = keras.random.SeedGenerator(0)

    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        kernel = self.kernel
        if training:
            kernel = kernel + keras.random.normal(kernel.shape, stddev=self.noise, seed=self.seeds)
        return self.activation(ops.matmul(inputs, kernel) + self.bias)


def unit_network(
    width: int,
    outputs: int,
    *,
    lstm: int,
    attention_layers: tuple[int, ...],
    attention_output: str,
    dense_layers: tuple[int, ...],
    noise: float,
) -> keras.Model:
    """Gives a score for each factor, and the attention paid to each word."""
    words, mask = keras.Input((None, width)), keras.Input((None,))
    states = hidden = FusedLSTM(lstm, return_sequences=True)(words)
    for size in attention_layers:
        hidden = layers.Dense(size, activation="tanh")(hidden)
    logits = ops.squeeze(layers.Dense(1)(hidden), axis=2) - 1e9 * (1 - mask)
    attention = layers.Activation(attention_output)(logits)
    summed = ops.sum(states * ops.expand_dims(attention, 2), axis=1)
    hidden = summed / (ops.sum(attention, axis=1, keepdims=True) + 1e-6)
    for size in dense_layers:
        hidden = NoisyDense(size, noise)(hidden)
    return keras.Model(
        [words, mask], [layers.Dense(outputs, activation="sigmoid", name="factors")(hidden), attention]
    )


def tower_network(width: int) -> keras.Model:
    """One half of the Siamese pair. Its output has no fixed length, so a sentence can be like several."""
    words, mask = keras.Input((None, width)), keras.Input((None,))
    hidden = layers.Conv1D(TOWER_WIDTH, 3, padding="same", activation="relu")(layers.Dropout(0.1)(words))
    pooled = layers.LayerNormalization()(ops.max(hidden * ops.expand_dims(mask, 2), axis=1))
    hidden = layers.Dense(2 * TOWER_WIDTH, activation="relu")(layers.Dropout(0.1)(pooled))
    return keras.Model([words, mask], layers.Dense(TOWER_WIDTH)(hidden) * 0.3)
