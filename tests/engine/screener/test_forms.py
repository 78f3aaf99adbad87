import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import roc_auc_score

from ml_engine.screener import ScreenerError
from ml_engine.screener.bank import shipped_bank
from ml_engine.screener.forests import best_weight, completed, fit_tree_forms, grow
from ml_engine.screener.formset import SHIPPED_FORMS, Audience, FormSet, Method
from ml_engine.screener.ratings import SPECTRUM, Person, Sample
from ml_engine.screener.simulation import simulate
from ml_engine.screener.training import train
from tests.engine.screener.invented import ITEMS, invented_people

BANK = shipped_bank()


@cache
def fitted(method):
    return train(invented_people(signal=1.3), BANK, source="Invented", method=method)


@pytest.mark.parametrize(("method", "least"), [(Method.SEQUENTIAL, 0.95), (Method.TREES, 0.75)])
def test_forms_tell_new_people_apart_and_adapt_to_their_answers(method, least):
    people = invented_people(1, signal=1.3)
    results = [simulate(fitted(method), each)["stage1"] for each in people]
    truth = [each.diagnosis in SPECTRUM for each in people]
    assert roc_auc_score(truth, [each["probability"] for each in results]) > least
    assert len({tuple(each["asked"][:4]) for each in results}) > 1


def test_the_default_asks_about_five_items():
    lengths = [
        len(simulate(fitted(Method.SEQUENTIAL), each)["stage1"]["asked"])
        for each in invented_people(signal=1.3)
    ]
    assert 4.5 < np.mean(lengths) <= 5


@pytest.mark.parametrize("method", Method)
@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.fixed_dictionaries({item: st.none() | st.integers(*BANK.spans[item]) for item in ITEMS}))
def test_a_form_never_repeats_an_item_nor_uses_one_that_it_did_not_ask(method, answers):
    result = simulate(fitted(method), Person("p", "", answers))
    first, second = result["stage1"], result["stage2"]
    assert len(set(first["asked"] + second["asked"])) == len(first["asked"] + second["asked"])
    assert max(len(first["asked"]), len(second["asked"])) <= 12
    assert 0 <= first["probability"] <= 1
    only_asked = {item: answers[item] for item in first["asked"] + second["asked"]}
    assert simulate(fitted(method), Person("p", "", only_asked)) == result


@pytest.mark.parametrize("method", Method)
def test_a_skip_is_not_the_lowest_rating(method):
    skipped = simulate(fitted(method), Person("p", "", dict.fromkeys(ITEMS)))
    lowest = simulate(fitted(method), Person("p", "", {item: BANK.spans[item][0] for item in ITEMS}))
    assert skipped["stage1"]["probability"] == pytest.approx(0.5)
    assert lowest["stage1"]["probability"] < 0.2


def test_the_published_forms_are_many_and_agree_with_the_trees_they_came_from():
    stages = fitted(Method.TREES).stages[Audience.CLINICIAN]
    assert [len(each.forms) for each in stages.values()] == [29, 13]
    people = invented_people(signal=0.5, missing=0)
    sample = Sample.of(people, fitted(Method.TREES).spans, "stage1")
    [form], trees = fit_tree_forms(sample, 1), grow(sample, ExtraTreesClassifier, 2, 6, 0).estimators_
    expected = np.array(form.weights) @ [
        each.predict_proba(completed(sample, sample))[:, 1] for each in trees
    ]
    assert [form.walk(each).probability for each in sample.answers()] == pytest.approx(expected, abs=1e-3)


def test_the_better_tree_gets_more_weight():
    truth = np.array([0, 0, 1, 1.0])
    assert best_weight(np.array([0, 0.4, 1, 1]), np.array([0.6, 0, 0.5, 1]), truth, np.ones(4)) > 0.7


def test_the_patients_forms_use_only_items_with_a_question():
    for person in invented_people(1):
        result = simulate(fitted(Method.SEQUENTIAL), person, Audience.PATIENT)
        assert all(
            BANK.items[item].question for item in result["stage1"]["asked"] + result["stage2"]["asked"]
        )


@pytest.mark.parametrize("method", Method)
def test_stored_forms_give_the_same_results_and_refuse_to_be_edited(method):
    text, person = fitted(method).to_text(), invented_people(1)[0]
    assert simulate(FormSet.from_text(text), person) == simulate(fitted(method), person)
    assert json.loads(text)["version"] == f"{method}-{json.loads(text)['sha256'][:8]}"
    with pytest.raises(ScreenerError, match="hash"):
        FormSet.from_text(text.replace("Invented", "Real"))


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"format": "other"}', "[" * 100_000], ids=len)
def test_another_file_is_not_taken_for_forms(text):
    with pytest.raises(ScreenerError, match="not a file of forms"):
        FormSet.from_text(text)


def test_identical_ratings_give_even_odds():
    people = [replace(each, answers={"saps1": 0, "saps8": 2}) for each in invented_people()]
    assert simulate(train(people, BANK, source=""), people[0])["stage1"]["probability"] == 0.5


def test_an_item_that_one_group_lacks_tells_nothing():
    people = invented_people()
    people = [replace(p, answers={"saps1": 4 if p.diagnosis in SPECTRUM else None}) for p in people]
    assert simulate(train(people, BANK, source=""), people[0])["stage1"]["probability"] == 0.5


def test_a_comparison_group_without_psychosis_cannot_be_called_psychotic():
    people = [
        replace(each, answers={"saps1": 3 * (each.diagnosis in SPECTRUM)}) for each in invented_people()
    ]
    with pytest.raises(ScreenerError, match="Only 0 of the 30"):
        train(people, BANK, source="", psychotic_comparison=True)


def test_the_shipped_forms_fit_the_shipped_bank_and_claim_no_more_than_was_validated():
    forms = FormSet.from_text(SHIPPED_FORMS.read_text())
    assert forms.misfit(BANK) is None
    assert not forms.card.comparison_is_psychotic
    for stages in forms.stages.values():
        assert (stages["stage1"].can_distinguish, stages["stage2"].can_distinguish) == (True, False)
