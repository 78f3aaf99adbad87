"""Two synthetic sites that differ, with a short search."""

import json
from dataclasses import asdict, replace

import numpy as np
import polars as pl
import pytest

from ml_engine.crisis.calendar import HORIZON
from ml_engine.crisis.concepts import fit_vocabulary
from ml_engine.crisis.definition import DEFAULT
from ml_engine.crisis.events import Events
from ml_engine.crisis.histories import Histories
from ml_engine.crisis.modelfile import FORMAT, ModelFileError, digest_of, read_model
from ml_engine.crisis.periods import TooLittleData, split
from ml_engine.crisis.report import Report
from ml_engine.crisis.scoring import RANKED, Scorer
from ml_engine.crisis.study import predict, run_study
from ml_engine.crisis.variants import VARIANTS
from ml_engine.crisis.weeks import labelled_weeks
from ml_engine.synthetic.sites import COMMUNITY, HOSPITAL, generate_site

TODAY = 20_000


def site(profile, patients):
    events = Events(generate_site(profile, patients, 120, TODAY), DEFAULT)
    return Histories(events), labelled_weeks(events, TODAY)


def trees_of(model):
    return model.booster["learner"]["gradient_booster"]["model"]["trees"]


@pytest.fixture(scope="module")
def community():
    return site(COMMUNITY, 600)


@pytest.fixture(scope="module")
def exported(community):
    return run_study(*community, variants=["retrained"], rounds=3).models["retrained"].to_bytes()


@pytest.fixture(scope="module")
def study(exported):
    return run_study(*site(HOSPITAL, 900), other=read_model(exported), rounds=2)


def test_all_eight_variants_run_at_a_site_with_inpatient_records_only(study):
    report = Report(study).in_full()
    assert list(report["models"]) == list(VARIANTS)
    assert all(each["auroc"] > 0.55 for each in report["models"].values())
    assert len(report["comparisons"]) == 28
    assert json.loads(json.dumps(report, allow_nan=False)) == report
    sexes = [each for each in report["models"]["full"]["groups"] if each["kind"] == "Sex"]
    assert sum(each["patient_weeks"] for each in sexes) == report["patient_weeks"]


def test_probabilities_are_calibrated(study):
    assert study.scores["structured"].mean() == pytest.approx(study.test.target.mean(), rel=0.35)


def test_tuning_keeps_the_other_sites_trees_and_adds_its_own(study, exported):
    theirs, tuned = trees_of(read_model(exported)), trees_of(study.models["tuned"])
    assert tuned[: len(theirs)] == theirs
    assert len(tuned) > len(theirs)


def test_every_model_scores_the_same_after_export_and_import(study):
    for name, model in study.models.items():
        scores = predict(read_model(model.to_bytes()), study.histories, study.test.rows)
        np.testing.assert_array_equal(scores, study.scores[name])


def test_a_model_with_concepts_can_be_tuned_elsewhere(study, community):
    tuned = run_study(*community, variants=["tuned"], other=study.models["lda"], rounds=2).models["tuned"]
    assert tuned.vocabulary == study.models["lda"].vocabulary


def test_a_file_names_no_concept_of_only_a_few_patients(community):
    histories = community[0]
    rare = histories.records.medications.head(9).with_columns(name=pl.lit("Raremycin"))
    records = replace(histories.records, medications=pl.concat([histories.records.medications, rare]))
    vocabulary = fit_vocabulary(Histories(Events(records, DEFAULT)), TODAY, seed=0)
    assert "medication:lithium" in vocabulary.codes
    assert "medication:raremycin" not in vocabulary.codes
    assert (len(vocabulary.idf), len(vocabulary.topics)) == (100, 20)


def test_no_outcome_reaches_into_the_next_period(community):
    weeks = community[1]
    periods, cutoff = split(weeks), weeks.rows.cutoff
    assert cutoff[periods.training].max() + HORIZON < cutoff[periods.validation].min()
    assert cutoff[periods.validation].max() + HORIZON < cutoff[periods.test].min()


def test_the_test_periods_outcomes_have_no_bearing_on_the_model(community, exported):
    histories, weeks = community
    periods = split(weeks)
    flipped = replace(weeks, target=weeks.target ^ periods.test)
    again = run_study(histories, flipped, test_from=periods.test_from, variants=["retrained"], rounds=3)
    assert again.models["retrained"].to_bytes() == exported


def test_shuffled_outcomes_cannot_be_predicted(study):
    shuffled = replace(study.weeks, target=np.random.default_rng(0).permutation(study.weeks.target))
    report = Report(run_study(study.histories, shuffled, variants=["structured"], rounds=3)).in_full()
    assert report["models"]["structured"]["auroc"] == pytest.approx(0.5, abs=0.05)
    assert report["proposed"] is None


def test_too_little_data_is_explained_in_counts():
    with pytest.raises(TooLittleData, match=r"training period has \d+ crises .* at least 20"):
        run_study(*site(COMMUNITY, 25))


def test_everyone_gets_distinct_reasons_or_a_cause_for_having_no_score(study):
    results = Scorer(study.histories, study.models["full"], range(1, 901), TODAY).results()
    ranked = [each for each in results.values() if each.standing == RANKED]
    assert len(results) == 900
    assert {each.standing for each in results.values()} == {"ranked", "in_crisis", "no_contact"}
    assert all(len({reason.text for reason in each.reasons}) == 3 for each in ranked)
    assert max(ranked, key=lambda each: each.score).reasons[0].raises


@pytest.mark.parametrize(
    "data", [b"", b"[]", b"\x80\x04K\x01.", b"[" * 100_000, b'{"format": "other"}'], ids=len
)
def test_other_files_are_refused(data):
    with pytest.raises(ModelFileError, match="not a crisis model"):
        read_model(data)


def test_an_edited_file_is_refused(exported):
    with pytest.raises(ModelFileError, match="damaged"):
        read_model(exported.replace(b'"slope": ', b'"slope": -'))


@pytest.mark.parametrize(
    ("key", "value"), [("left_children", 10**6), ("left_children", 0), ("split_indices", 999)]
)
def test_a_broken_tree_is_refused_even_with_a_matching_hash(exported, key, value):
    model = read_model(exported)
    trees_of(model)[0][key][0] = value
    content = asdict(model)
    with pytest.raises(ModelFileError, match="damaged"):
        read_model(json.dumps({"format": FORMAT, "sha256": digest_of(content), "model": content}).encode())
