from collections import Counter
from statistics import fmean

import pytest

from ml_engine.evaluation.cases import faults
from ml_engine.evaluation.notes import figures, tally_of
from ml_engine.evaluation.resampling import bootstrap_intervals, is_blind


def note(*factors, falls=(), assertion="present"):
    return {
        "factors": [{"code": code, "start": 0, "end": 1} for code in factors],
        "syndromes": [{"code": "falls", "assertion": assertion, "start": at, "end": at + 4} for at in falls],
    }


def test_figures_match_a_worked_example():
    pairs = [
        (note("mood.depressed", "suicidal.plan"), note("mood.depressed", "suicidal.ideation")),
        (note("mood.depressed", "speech.normal", falls=[0, 10]), note("speech.normal", falls=[3])),
        (note("mood.depressed", falls=[0], assertion="negated"), note("mood.depressed", falls=[0])),
        (note(), note("suicidal.ideation")),
    ]
    scored = figures(sum((tally_of(*pair) for pair in pairs), Counter()))
    expected = {
        "factor_micro_f1": 2 * 3 / (5 + 5),
        "factor_macro_f1": 2 * 2 / (3 + 2),
        "abnormal_factor_micro_f1": 2 * 2 / (4 + 4),
        "suicidality_sensitivity": 1,
        "suicidality_specificity": 2 / 3,
        "suicidality_exact_level": 0,
        "syndrome_note_micro_f1": 2 * 1 / (1 + 2),
        "syndrome_phrase_partial_f1": 0.5,
    }
    assert {name: scored[name] for name in expected} == pytest.approx(expected)


def test_an_interval_is_repeatable_and_near_the_textbook_one():
    def interval():
        return bootstrap_intervals([0, 1] * 50, lambda sample: {"mean": fmean(sample)})["mean"]

    assert interval() == interval() == pytest.approx((0.4, 0.6), abs=0.02)


def test_about_a_third_of_notes_are_blind():
    assert fmean(is_blind(f"note-{n}") for n in range(3000)) == pytest.approx(1 / 3, abs=0.03)


def test_a_case_names_each_fault():
    case = {"text": "Low", "must": ["mood.depressed"], "must_not": ["falls:present"], "stated_gaf": 40}
    assert faults(case, note(falls=[0])) == [
        "missed mood.depressed",
        "wrongly gave falls:present",
        "stated GAF None, not 40",
    ]
