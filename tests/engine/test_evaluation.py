from collections import Counter
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics

from ml_engine.codebook import FACTORS, SYNDROMES
from ml_engine.evaluation.cases import faults
from ml_engine.evaluation.intervals import auroc_interval, wilson
from ml_engine.evaluation.notes import figures, tally_of
from ml_engine.evaluation.outcomes import outcomes_of
from ml_engine.evaluation.report import Case, report_on
from ml_engine.evaluation.resampling import bootstrap_intervals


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


def test_a_case_names_each_fault():
    case = {"text": "Low", "must": ["mood.depressed"], "must_not": ["falls:present"], "stated_gaf": 40}
    assert faults(case, note(falls=[0])) == [
        "missed mood.depressed",
        "wrongly gave falls:present",
        "stated GAF None, not 40",
    ]


def test_the_report_agrees_with_scikit_learn():
    codes, chance = ["mood.depressed", "mood.guilt", "sleep.insomnia"], np.random.default_rng(0)
    wanted = chance.random((60, 3)) < 0.3
    scores = 0.3 * wanted + 0.7 * chance.random((60, 3))
    cases = [
        Case(
            number // 2,
            note(*np.compress(truth, codes)),
            note(*np.compress(row > 0.5, codes)) | {"scores": dict(zip(codes, row, strict=True))},
        )
        for number, (truth, row) in enumerate(zip(wanted, scores, strict=True))
    ]
    report = report_on(cases, {code: FACTORS[code] for code in codes}, [])
    for row, columns, average in [
        (report["factors"]["mood.guilt"], 1, "binary"),
        (report["categories"]["Mood"], [0, 1], "micro"),
        (report["all_factors"]["macro"], [0, 1, 2], "macro"),
    ]:
        truth, score = wanted[:, columns], scores[:, columns]
        expected = [
            (truth == (score > 0.5)).mean(),
            *metrics.precision_recall_fscore_support(truth, score > 0.5, average=average)[:3],
            metrics.roc_auc_score(truth, score, average=average.replace("binary", "macro")),
        ]
        shown = [row[name] for name in ("accuracy", "precision", "recall", "f1", "auroc")]
        assert [value for value, _, _ in shown] == pytest.approx(expected, abs=1e-3)
        assert all(low < value < high for value, low, high in shown)


def test_syndromes_are_scored_at_four_levels():
    cases = [
        Case("a", note(falls=[0, 10, 20]), note(falls=[0, 12])),
        Case("a", note(falls=[0]), note()),
        Case("b", note(falls=[0]), note(falls=[30])),
        Case("c", note(falls=[0], assertion="negated"), note(falls=[0])),
    ]
    report = report_on(cases, {}, SYNDROMES)
    levels = ["phrase-exact", "phrase-partial", "note", "patient"]
    counts = [[report[level]["micro"][name] for name in ("hits", "wanted", "given")] for level in levels]
    assert counts == [[1, 5, 4], [2, 5, 4], [2, 3, 3], [2, 2, 3]]
    assert report["patient"]["falls"]["accuracy"][0] == pytest.approx(2 / 3, abs=1e-3)
    assert report["phrase-exact"]["falls"]["accuracy"] is report["note"]["dementia"]["f1"] is None
    assert report["assertions"]["falls:negated"]["recall"][0] == 0
    assert [each for each, _ in outcomes_of(*cases[0][1:])] == ["right", "other_words", "missed"]


def test_a_few_perfect_cases_are_not_a_certainty_and_one_patients_notes_count_as_one():
    def recall(cases):
        return report_on(cases, FACTORS, [])["factors"]["mood.guilt"]["recall"]

    guilt = note("mood.guilt")
    assert recall([Case(n, guilt, guilt) for n in range(3)]) == pytest.approx([1, 0.44, 1], abs=0.01)
    apart, together = (
        recall([Case(n // size, guilt, guilt if n < 20 else note()) for n in range(40)]) for size in (1, 10)
    )
    assert together[1] < apart[1] - 0.1
    assert auroc_interval(1, 3, 30)[0] < 0.8


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(0, 200), st.integers(1, 200))
def test_wilsons_interval_is_scipys(hits, misses):
    expected = binomtest(hits, hits + misses).proportion_ci(method="wilson")
    assert wilson(hits, hits + misses) == pytest.approx(expected, abs=1e-6)
