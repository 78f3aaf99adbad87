import gzip

import numpy as np
import pytest

keras = pytest.importorskip("keras")

import tensorflow as tf  # noqa: E402

from ml_engine.files import InputError  # noqa: E402
from ml_engine.reference.mental.lstm import RoutedUnits  # noqa: E402
from ml_engine.reference.mental.networks import FusedLSTM, NoisyDense  # noqa: E402
from ml_engine.reference.mental.signs import Sign, SignMaker  # noqa: E402
from ml_engine.reference.mental.unit import DEFAULTS, PATIENCE, Unit  # noqa: E402
from ml_engine.reference.mental.vectors import WordVectors, read_word2vec  # noqa: E402
from ml_engine.reference.notes import read_notes  # noqa: E402


def test_learns_to_route_and_read_whole_notes(tiny):
    text = "Mrs Y takes aspirin. Mrs Y feels anxious. Mrs Y has nightmares."
    note, plain = read_notes(RoutedUnits(tiny, lambda share, step: None), [text, "He works as a baker."])
    assert [factor["code"] for factor in note["factors"]] == ["mood.anxious", "sleep.nightmares"]
    assert note["scores"]["mood.anxious"] > 0.5 > note["scores"]["mood.depressed"]
    words = [text[start:end] for start, end, _ in note["factors"][0]["attention"]]
    assert words == ["Mrs", "Y", "feels", "anxious"]
    assert plain["factors"] == []


def test_a_unit_with_softmax_attention_learns_from_a_word2vec_file(tiny, tmp_path):
    data = SignMaker(tiny).labelled(tiny).of_category("Mood")
    words = sorted({word for sign in data.signs for word in sign.body})
    chance = np.random.default_rng(0)
    lines = [f"{word} {' '.join(map(str, chance.normal(size=12)))}\n" for word in words]
    (path := tmp_path / "vectors.txt").write_text(f"{len(words)} 12\n" + "".join(lines))
    vectors, settings = WordVectors(data.signs, path), DEFAULTS | {"attention_output": "softmax"}
    unit = Unit(vectors, data, settings)
    scores, attention = unit.read(data.signs)
    assert ((scores >= 0.5) == data.targets).all()
    assert all(0 < paid.sum() <= 1.001 for paid in attention)

    # The next unit in the same graph starts afresh, stops when it cannot learn, and leaves the first alone.
    noise = type(data)(data.signs, data.factors, chance.random(data.targets.shape) < 0.5)
    errors = Unit(vectors, noise, settings).errors
    assert PATIENCE < len(errors) < 3 * PATIENCE
    assert np.allclose(unit(data.signs), scores)
    assert np.allclose(unit(data.signs[:1]), scores[:1], atol=1e-5)


def test_the_fused_lstm_has_the_states_and_gradients_of_keras():
    words = np.random.default_rng(0).normal(size=(3, 7, 5)).astype(np.float32)
    fused, plain = (kind(4, return_sequences=True) for kind in (FusedLSTM, keras.layers.LSTM))
    for layer in fused, plain:
        layer.build(words.shape)
    plain.set_weights(fused.get_weights())

    def results(layer):
        with tf.GradientTape() as tape:
            states = layer(words)
            size = tf.reduce_sum(states**2)
        return [states, *tape.gradient(size, layer.trainable_variables)]

    assert all(np.allclose(*pair, atol=1e-4) for pair in zip(results(fused), results(plain), strict=True))


def test_weight_noise_is_added_only_in_training():
    layer, inputs = NoisyDense(4, noise=0.1), np.ones((1, 3), np.float32)
    assert np.array_equal(layer(inputs), layer(inputs))
    assert not np.array_equal(layer(inputs, training=True), layer(inputs, training=True))


def test_reads_googles_binary_format(tmp_path):
    rows = {b"Sad": [1, 2], b"sad": [3, 4], b"calm": [5, 6], b"other": [7, 8]}
    body = b"".join(word + b" " + np.array(row, "<f4").tobytes() + b"\n" for word, row in rows.items())
    (path := tmp_path / "news.bin.gz").write_bytes(gzip.compress(b"4 2\n" + body))
    found = read_word2vec(path, ["sad", "calm", "absent"])
    assert {word: vector.tolist() for word, vector in found.items()} == {"sad": [1, 2], "calm": [5, 6]}


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (None, "cannot be read"),
        ("sad 1 2\n", "not a whole word2vec file"),
        ("2 2\nsad 1 2\n", "not a whole word2vec file"),
        ("1 2\nsad 1 nan\n", "not a whole word2vec file"),
        ("1 2\ntriste 1 2\n", "none of the words"),
    ],
)
def test_refuses_a_bad_vector_file(content, problem, tmp_path):
    if content:
        (tmp_path / "vectors.txt").write_text(content)
    with pytest.raises(InputError, match=problem):
        WordVectors([Sign((), ("sad",))], tmp_path / "vectors.txt")
