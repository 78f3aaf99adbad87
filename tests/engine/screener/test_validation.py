import numpy as np
import pytest

from ml_engine.screener import validation
from ml_engine.screener.bank import shipped_bank
from ml_engine.screener.formset import FormSet
from ml_engine.screener.ratings import Sample
from ml_engine.screener.study import trials, validated
from ml_engine.screener.training import train
from tests.engine.screener.invented import ITEMS, invented_people

SPANS = {item: shipped_bank().spans[item] for item in ITEMS}
# Each person's only rating is their own number, so a trial can tell who it was given.
NUMBERED = Sample({"number": (0, 59)}, np.arange(60.0)[:, None], np.arange(60) < 11)


def noisy_truth(test, seed, noise):
    scores = test.positive + np.random.default_rng(seed).normal(0, noise, len(test))
    return 1 / (1 + np.exp(-scores)), np.ones(len(test))


def test_nobody_is_tested_on_a_form_that_was_fitted_to_them():
    def trial(training, test, seed):
        assert sorted([*training.values[:, 0], *test.values[:, 0]]) == list(range(60))
        assert {training.smaller_group, test.smaller_group} == {5, 6}
        return noisy_truth(test, seed, 1)

    figures = validation.validate(NUMBERED, trial)
    assert figures.settled
    assert figures.splits == 50
    assert figures.low < figures.auc < figures.high
    assert figures.auc == pytest.approx(0.76, abs=0.04)
    assert figures.spread == pytest.approx(1, abs=0.1)


def test_splits_go_on_while_the_distribution_changes():
    figures = validation.validate(
        NUMBERED, lambda _, test, seed: noisy_truth(test, seed, 0.1 if seed < 25 else 5)
    )
    assert figures.splits > 50


@pytest.fixture
def few_splits(monkeypatch):
    monkeypatch.setattr(validation, "SPLITS_A_ROUND", 3)


def test_forms_fitted_to_noise_reach_chance(few_splits):
    sample = Sample.of(invented_people(signal=0), SPANS, "stage1")
    assert validation.validate(sample, trials("stage1")["sequential"]).reaches_chance


def test_the_study_compares_every_method_and_leaves_a_small_stage_unvalidated(few_splits):
    people, steps = invented_people(schizophrenia=20, schizoaffective=4, depression=20), []
    forms = validated(train(people, shipped_bank(), source=""), people, lambda *step: steps.append(step))
    forms = FormSet.from_text(forms.to_text())
    methods = forms.study["stage1"]["methods"]
    for name, limit in {"sequential": 12, "trees_6": 6, "trees": 12, "trees_18": 18, "forest_12": 12}.items():
        assert methods[name]["most_items"] <= limit
    assert methods["forest_all"]["mean_items"] == len(ITEMS)
    assert len(forms.study["stage1"]["importance"]) == 15
    assert all(item.startswith("s") for item, _ in forms.study["stage1"]["importance"][:5])
    assert forms.stages["patient"]["stage1"].can_distinguish
    assert forms.stages["clinician"]["stage2"].validation is None
    assert steps == [(done, 7) for done in range(7)]
