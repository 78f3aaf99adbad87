from dataclasses import replace

import pytest

from ml_engine.reader.training.examples import parse_line
from ml_engine.reference.context import attributes_of
from ml_engine.reference.mental import study as studies
from ml_engine.reference.mental.baselines import BASELINES, Baseline
from ml_engine.reference.mental.signs import SignMaker
from ml_engine.reference.mental.study import Basis, study
from ml_engine.reference.notes import read_notes

NOTE = "Mrs Y takes aspirin. Mrs Y feels anxious. Mrs Y has nightmares."


@pytest.mark.parametrize("name", BASELINES)
def test_learns_from_a_tiny_set(name, tiny):
    note, blank = read_notes(Baseline(BASELINES[name], tiny), [NOTE, " "])
    assert {f["code"]: NOTE[f["start"] : f["end"]] for f in note["factors"]} == {
        "mood.anxious": "Mrs Y feels anxious.",
        "sleep.nightmares": "Mrs Y has nightmares.",
    }
    assert note["scores"]["mood.anxious"] > note["scores"].get("mood.depressed", 0)
    assert blank["factors"] == []


def test_the_readers_note_level_rules_apply(tiny):
    plans = [parse_line(f"|Has {{a plan to overdose=suicidal.plan}} on day {day}.|") for day in range(12)]
    (note,) = read_notes(Baseline(BASELINES["svm"], tiny + plans), ["Has a plan to overdose."])
    assert {factor["code"] for factor in note["factors"]} == {"suicidal.plan", "suicidal.ideation"}
    assert note["suicidality"]["level"] == 3


def test_spelling_is_mended(tiny):
    assert SignMaker(tiny)(parse_line("|Feels DEPRESED.|")).body == ("feels", "depressed")


@pytest.mark.parametrize(
    ("least_signs", "basis"),
    [((20, 10), Basis.HELD_OUT), ((500, 10), Basis.CROSS_VALIDATION), ((500, 50), Basis.TRAINING)],
)
def test_the_amount_of_data_decides_how_a_category_is_judged(least_signs, basis, tiny, monkeypatch):
    monkeypatch.setattr(studies, "SIGNS_TO_HOLD_OUT", least_signs[0])
    monkeypatch.setattr(studies, "SIGNS_TO_CROSS_VALIDATE", least_signs[1])
    scored_its_own = []

    def fit(data, settings):
        score = BASELINES["svm"].fit(data, settings)
        return lambda signs: scored_its_own.append(bool(set(signs) & set(data.signs))) or score(signs)

    outcome = study(replace(BASELINES["svm"], fit=fit), SignMaker(tiny).labelled(tiny).of_category("Mood"))
    assert (outcome.basis, outcome.signs) == (basis, 32)
    assert outcome.aurocs == {"mood.depressed": 1, "mood.anxious": 1}
    assert set(scored_its_own) == {basis is Basis.TRAINING}


@pytest.mark.parametrize(
    ("sentence", "attributes"),
    [
        ("denies pain or falls", ("negated",)),
        ("falls : none", ("negated",)),
        ("no pain but two falls", ()),
        ("no change in falls", ()),
        ("at risk of falls", ("uncertain",)),
        ("her mother had no falls", ("other_person", "negated")),
    ],
)
def test_cues_reach_their_words(sentence, attributes):
    words = sentence.split()
    assert attributes_of(words)[words.index("falls")] == attributes
