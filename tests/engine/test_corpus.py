"""The training data. None of this needs the training stack."""

import json
from random import Random

import pytest

from benchmarks.accuracy import HELD_OUT_LABELS
from ml_engine.reader.labels import LABELS
from ml_engine.reader.training.composing import Composer
from ml_engine.reader.training.examples import Part, parse_line, read_corpus
from ml_engine.reader.training.real_notes import TRAINING_LABELS, Span, examples_in, read_real_notes, rows_in
from ml_engine.reader.training.varying import varied


@pytest.fixture(scope="module")
def corpus():
    return list(read_corpus())


def test_every_factor_and_syndrome_has_examples(corpus):
    assert {label for example in corpus for label in example.labels} == set(LABELS)


def test_a_line_gives_its_heading_text_and_evidence():
    example = parse_line(
        "HPI|Calm, and {uses a cane=gait.assistive_device walking_difficulty:present}.|gait.other"
    )
    assert (example.heading, example.text) == ("presenting", "Calm, and uses a cane.")
    assert example.parts[1] == Part("uses a cane", {"gait.assistive_device", "walking_difficulty:present"})
    assert example.unmarked == {"gait.other"}


@pytest.mark.parametrize("line", ["|Low.|mood.lo", "|{Low=mood.depressed.|", "Low mood."])
def test_a_faulty_line_is_named(tmp_path, line):
    (tmp_path / "a.txt").write_text(f"# topic\n{line}\n")
    with pytest.raises(ValueError, match=r"a\.txt, line 2"):
        list(read_corpus(tmp_path))


def test_every_frame_composes():
    composer = Composer(Random(0))
    for frame in composer.frames * 10:
        assert not set(composer.compose(frame).text) & set("<>"), frame


def test_varying_keeps_the_labels(corpus):
    chance = Random(0)
    for example in chance.sample(corpus, 2000):
        assert varied(example, chance).labels == example.labels


def test_labels_by_offset_become_evidence():
    spans = [Span(11, 15, "falls:present"), Span(11, 22, "gait.other")]
    calm, fell = examples_in("Calm. Then fell, limps.", spans)
    assert not calm.labels
    assert [(text, len(labels)) for text, labels in fell.parts] == [
        ("Then ", 0),
        ("fell", 2),
        (", limps", 1),
        (".", 0),
    ]


def test_real_labels_are_known_and_apply_only_to_the_text_that_was_labelled(tmp_path):
    rows = rows_in(TRAINING_LABELS / "labels.csv")
    assert {row["label"] for row in rows} <= set(LABELS)
    path = tmp_path / "notes.jsonl"
    path.write_text(json.dumps({"id": rows[0]["note_id"], "text": "Some other text."}))
    assert list(read_real_notes(path)) == []


@pytest.mark.parametrize("column", ["note_id", "sha256"])
def test_no_held_out_note_is_trained_on(column):
    trained, held_out = (rows_in(folder / "notes.csv") for folder in (TRAINING_LABELS, HELD_OUT_LABELS))
    assert {row[column] for row in trained}.isdisjoint(row[column] for row in held_out)
