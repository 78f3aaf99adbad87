import numpy as np
import pytest
from scipy.stats import norm

from ml_engine.evaluation import rankings
from ml_engine.evaluation.auroc_tests import clustered_intervals, delong

chance = np.random.default_rng(0)
TARGET = chance.random(300) < 0.2
SCORES = {
    "weak": (0.4 * TARGET + chance.normal(size=300)).round(1),
    "strong": 1.5 * TARGET + chance.normal(size=300),
}


def test_delong_agrees_with_its_definition_over_all_pairs():
    weak, strong = ((np.sign(each[TARGET, None] - each[~TARGET]) + 1) / 2 for each in SCORES.values())
    gain = strong - weak
    variance = sum(gain.mean(axis).var(ddof=1) / gain.shape[1 - axis] for axis in (0, 1))
    assert delong(TARGET, SCORES)["weak", "strong"] == pytest.approx(2 * norm.sf(gain.mean() / variance**0.5))
    assert delong(TARGET, {"a": SCORES["weak"], "b": SCORES["weak"]})["a", "b"] == 1


def test_repeating_patients_fools_delong_but_not_the_patient_bootstrap():
    patients, repeated = np.arange(300), {name: each.repeat(10) for name, each in SCORES.items()}
    once = clustered_intervals(TARGET, SCORES, patients, 100)
    assert clustered_intervals(TARGET.repeat(10), repeated, patients.repeat(10), 100) == once
    assert once["weak"][0] < rankings.areas(TARGET, SCORES["weak"])["auroc"] < once["weak"][1]
    assert (
        delong(TARGET.repeat(10), repeated)["weak", "strong"] < delong(TARGET, SCORES)["weak", "strong"] / 1e6
    )


def test_the_threshold_keeps_its_specificity_through_ties():
    score = SCORES["weak"]
    figures = rankings.classification(TARGET, score > rankings.threshold_for(TARGET, score, 0.85))
    assert 0.85 <= figures["specificity"] < 0.9
    assert figures["f1"] == pytest.approx(2 / (1 / figures["precision"] + 1 / figures["sensitivity"]))


def test_ranks_start_again_in_each_group():
    assert rankings.ranks_within(np.array([2, 1, 2, 1]), np.array([0.1, 0.2, 0.9, 0.3])).tolist() == [
        1,
        1,
        0,
        0,
    ]


def test_a_week_without_a_crisis_has_no_auroc():
    assert np.isnan(rankings.areas(np.zeros(3, bool), np.arange(3))["auroc"])
