import json
import re
import subprocess
import sys
from dataclasses import replace
from random import Random

import numpy as np
import pytest

from ml_engine.functioning.estimate import Cohort
from ml_engine.functioning.examples import Example, Options, TrainingError
from ml_engine.functioning.hierarchical import SETTINGS, HierarchicalModel
from ml_engine.reader import SHIPPED_MODEL, Reader

torch = pytest.importorskip("torch")

from ml_engine.functioning.training.network import Summarizer  # noqa: E402
from ml_engine.functioning.training.study import Study  # noqa: E402

OPENING = "Low mood. Denies SI. Insight is good. She is unemployed."
# The day-one estimate cannot tell them apart.
SIGNAL, NO_SIGNAL = (
    "She is unemployed and eats at the soup kitchen.",
    "She is unemployed and walks in the park.",
)
FILLERS = [
    f"We talked about the {thing} " + "and then about the news " * 9 + "as well." for thing in ("bus", "dog")
]


def note(chance, has_signal, fillers=1):
    before = chance.choices(FILLERS, k=fillers)
    return " ".join([OPENING, *before, SIGNAL if has_signal else NO_SIGNAL, *chance.choices(FILLERS, k=1)])


def examples(count=72, fillers=1):
    chance = Random(0)
    return [
        Example(at // 2, note(chance, at % 2, fillers), at % 2 == 1, at >= count - 24) for at in range(count)
    ]


def train(folder, notes, **options):
    report = Study(Options(**options), folder).run(notes)
    return report, Reader(functioning=HierarchicalModel(folder))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """In the bipolar cohort the signal means the opposite."""
    bipolar = [
        replace(each, patient=100 + each.patient, is_severe=not each.is_severe, cohort=cohort, teaches=cohort)
        for each in examples(120)
        for cohort in [Cohort.BIPOLAR]
    ]
    folder = tmp_path_factory.mktemp("model")
    return folder, *train(folder, examples() + bipolar, try_preprocessing=True, batch_size=8)


def test_a_signal_after_the_two_thousandth_word_is_found(tmp_path):
    report, reader = train(tmp_path, examples(fillers=40), every_sentence=True)
    assert report["test"]["overall"]["model"]["auc"] > 0.95
    assert report["test"]["overall"]["day_one"]["auc"] == 0.5
    text = "GAF 80. " + note(Random(1), True, fillers=40)
    assert len(text[: text.index(SIGNAL)].split()) > 2000
    learnt = reader.read([text])[0].functioning.learnt
    without = reader.read([text.replace(SIGNAL, NO_SIGNAL)])[0].functioning.learnt
    assert without.probability < learnt.probability
    assert max(each.share for each in learnt.heat) == 1
    assert {text[start:end] for start, end, _ in learnt.heat} <= set(re.findall(r"\w+", text[8:]))


def test_each_cohort_has_its_own_model_and_one_with_too_few_notes_has_the_general(trained):
    _, report, reader = trained
    assert report["training_notes"] == {"general": 48, "bipolar": 96}
    assert all(report["test"]["cohorts"][each]["model"]["auc"] > 0.95 for each in ("general", "bipolar"))
    general, bipolar, other = (
        each.functioning.learnt for each in reader.read([note(Random(1), True)] * 3, list(Cohort))
    )
    assert bipolar.probability < 0.5 < general.probability
    assert other == general


def test_the_papers_rate_and_preprocessing_are_measured_against_the_alternatives(trained):
    trials = trained[1]["trials"]
    assert [(each["preprocess"], each["learning_rate"]) for each in trials[:2]] == [
        (False, 5e-5),
        (False, 2e-3),
    ]
    assert trials[2]["preprocess"]
    assert [each["error"] for each in trials if each["is_chosen"]] == [min(each["error"] for each in trials)]


def test_neither_scores_nor_the_axis_section_nor_the_batch_reach_the_model(trained):
    folder, _, reader = trained
    text = note(Random(1), False)
    variants = [
        f"{text}\nGAF 20.",
        f"{text}\nAxis I: Severe depression.\nAxis IV: Homeless.\nAxis V: 85",
        text,
    ]
    alone = Reader(functioning=HierarchicalModel(folder)).read([text])[0].functioning.learnt
    assert [each.functioning.learnt for each in reader.read(variants)] == [alone] * 3
    assert reader.read(["Did not attend."])[0].functioning.severe_probability is None


def test_a_model_fitted_to_another_encoder_gives_way_to_the_day_one_estimate(trained, reader):
    model = HierarchicalModel(trained[0])
    assert json.loads((trained[0] / SETTINGS).read_text())["encoder_digest"] == reader.pack.encoder_digest
    assert Reader(functioning=model).version != reader.version
    model.encoder_digest = "another"
    fallen_back = Reader(functioning=model)
    assert (fallen_back.version, fallen_back.read([OPENING])) == (reader.version, reader.read([OPENING]))


def test_serving_loads_no_torch(trained):
    script = f"""
import sys, pathlib
from ml_engine.functioning.hierarchical import HierarchicalModel
from ml_engine.reader import Reader
reader = Reader(functioning=HierarchicalModel(pathlib.Path({str(trained[0])!r})))
assert reader.read([{OPENING!r}])[0].functioning.learnt
assert not {{"torch", "transformers", "sklearn"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("fine_tune", [False, True])
def test_a_hugging_face_folder_can_be_the_encoder(tmp_path, fine_tune):
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    source, folder = tmp_path / "bert", tmp_path / "model"
    folder.mkdir()
    torch.manual_seed(0)
    shape = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    BertModel(BertConfig(**shape)).save_pretrained(source)
    PreTrainedTokenizerFast(tokenizer_file=str(SHIPPED_MODEL / "tokenizer.json")).save_pretrained(source)
    report, reader = train(folder, examples(), encoder=str(source), fine_tune=fine_tune, epochs=4)
    assert report["encoder_digest"] is None
    assert report["test"]["overall"]["model"]["auc"] > 0.9

    encoder = reader.functioning.own_encoder
    (passage,) = reader.parse([SIGNAL])[0].passages
    original = BertModel.from_pretrained(source)(torch.tensor([encoder.ids(passage)])).last_hidden_state[0]
    assert np.allclose(encoder.states([passage])[0], original.detach(), atol=1e-4) != fine_tune


def test_too_few_notes_and_a_missing_encoder_are_explained(tmp_path):
    with pytest.raises(TrainingError, match="for training: 8 with a GAF of 50 or below"):
        train(tmp_path, examples(40))
    with pytest.raises(TrainingError, match="could not be loaded"):
        train(tmp_path, examples(), encoder=str(tmp_path))


def test_padding_changes_nothing():
    summarizer, sequences = Summarizer(5).eval(), [torch.randn(length, 5) for length in (4, 1, 9)]
    alone = torch.stack([summarizer(each)[0] for each in sequences])
    assert torch.allclose(summarizer.vectors(sequences), alone, atol=1e-6)
