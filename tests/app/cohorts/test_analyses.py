"""Each result against SciPy and scikit-learn, called directly on the exported rows."""

import numpy as np
import polars as pl
import pytest
from django.urls import reverse
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score

from clinic_app.cohorts.models import Analysis
from clinic_app.jobs.models import Job
from ml_engine.codebook import FACTORS
from tests.app.cohorts.planting import admitted, diagnose, people, three_diagnoses, write
from tests.builders import days_ago, signed_in, write_note


def test_a_planted_rise_is_found_with_the_statistics_of_scipy(team, analyse, rows_of):
    for patient in admitted(team):
        patient.visits.create(kind="inpatient", start=days_ago(10))  # Only the first admission counts.
    result = analyse("admission")
    assert "Higher than 6 months before: 1 day before." in result["summary"]
    scores = {time: part["score"].to_numpy() for (time,), part in rows_of(result).group_by("time")}
    means = {row["time"]: row for row in result["means"] if row["mean"] != "suppressed"}
    assert {time: row["patients"] for time, row in means.items()} == {
        "6 months before": 30,
        "1 week before": 30,
        "1 day before": 30,
        "1 month after": 20,  # Ten notes say nothing of suicidality.
    }
    for time, row in means.items():
        interval = stats.ttest_1samp(scores[time], 0).confidence_interval()
        assert [row["mean"], row["low"], row["high"]] == pytest.approx([scores[time].mean(), *interval])
    tested = [row for row in result["tests"] if row["t_p"] is not None]
    assert len(tested) == 6
    for row in tested:
        groups = scores[row["time"]], scores[row["against"]]
        assert [row["t"], row["t_p"]] == pytest.approx(list(stats.ttest_ind(*groups)))
        chi2 = stats.chi2_contingency([np.bincount(each, minlength=2) for each in groups], correction=False)
        assert [row["chi2"], row["chi2_p"]] == pytest.approx([chi2.statistic, chi2.pvalue])
    least = min(tested, key=lambda row: row["t_p"])
    assert least["t_p_corrected"] == pytest.approx(6 * least["t_p"])


def test_no_rise_is_found_where_none_is_planted(team, analyse):
    admitted(team, rise=0)
    assert analyse("admission")["summary"].startswith("No rise")
    depression = analyse("admission", measure="depression")["means"]
    assert {row["mean"] for row in depression} == {1, "suppressed"}  # A denial alone gives no score.


def test_phenotypes_and_the_profile_agree_with_scikit_learn(team, analyse, rows_of):
    groups = three_diagnoses(team, each=27)
    diagnose(groups["F20.9"][:1], "F25.9")
    diagnose(groups["F32.1"][:1], "F30.1")

    result = analyse("phenotypes")
    rows = rows_of(result)
    assert [row["patients"] for row in result["groups"]] == [26, 27, 26]
    assert rows.height == 79  # The visits with CGI-S 3 are left out.
    distinct = rows.unique(["diagnosis", *FACTORS])
    assert distinct.height == rows["fitted"].sum() == sum(row["vectors"] for row in result["groups"])
    pca = PCA(5, svd_solver="full").fit(distinct.select(*FACTORS).to_numpy())
    assert [row["variance"] for row in result["variance"]] == pytest.approx(
        100 * pca.explained_variance_ratio_
    )
    weights = dict(zip(FACTORS, abs(pca.components_[0]), strict=True))
    assert all(abs(row["component_1"]) == pytest.approx(weights[row["code"]]) for row in result["loadings"])
    places = pca.transform(rows.select(*FACTORS).to_numpy())[:, :3] / np.sqrt(pca.explained_variance_[:3])
    cells = [cell for cell in result["density"] if cell["components"] == "1 2 3"]
    assert cells
    for cell in cells:
        inside = (abs(places.clip(-2.49, 2.49) - [cell[axis] for axis in "xyz"]) <= cell["width"] / 2).all(
            axis=1
        )
        assert rows.filter(inside, diagnosis=cell["diagnosis"])["pseudonym"].n_unique() >= 5

    result = analyse("profile")
    rows = rows_of(result)
    training, held_out = rows.filter(fitted=1), rows.filter(fitted=0)
    assert set(training["pseudonym"]).isdisjoint(held_out["pseudonym"])
    assert [row["held_out"] for row in result["diagnoses"]] == [5, 5, 5]
    model = LogisticRegression(class_weight="balanced").fit(training.select(*FACTORS), training["diagnosis"])
    for row in result["factors"]:
        weight = model.coef_[list(model.classes_).index(row["diagnosis"]), list(FACTORS).index(row["code"])]
        assert row["weight"] == pytest.approx(weight, abs=1e-3)
        assert (weight > 0) == (row["direction"] == "for")
    accuracy = balanced_accuracy_score(held_out["diagnosis"], model.predict(held_out.select(*FACTORS)))
    assert result["accuracy"][0]["balanced_accuracy"] == round(100 * accuracy) > 80


def test_syndromes_and_the_description_leave_out_what_was_not_read(
    team, researcher, other_team, analyse, rows_of
):
    researcher.teams.add(other_team)
    older, younger = people(team, 20, birth_date=days_ago(95 * 366)), people(other_team, 10)
    people(team, 5)
    write((each, days_ago(9), "She fell at home yesterday. Mood is depressed.") for each in older[:12])
    write((each, days_ago(9), "No falls.") for each in older[12:] + younger)
    diagnose(older[:5], "W19")
    result = analyse("syndromes")
    falls = result["prevalence"][0]
    assert [falls[name] for name in ("patients", "written", "coded", "written_only")] == [30, 12, 5, 7]
    assert [(row["group"], row["written_percent"]) for row in result["by_age"][:2]] == [
        ("Under 65", "suppressed"),
        ("85 and over", 60),
    ]
    assert [(row["group"], row["coded"]) for row in result["by_team"][:2]] == [
        ("North", 5),
        ("South", "suppressed"),
    ]
    assert rows_of(result).select(pl.sum("written_falls", "coded_falls"), pl.max("age")).row(0) == (12, 5, 90)

    result = analyse("description")
    assert (result["scores"][0]["patients"], result["scores"][0]["mean"]) == (12, 1)
    assert rows_of(result).select("depression_score", "mood.depressed").null_count().row(0) == (23, 5)


@pytest.mark.parametrize("size", [0, 4, 6])
def test_a_tiny_cohort_gets_an_explanation(team, researcher, analyse, size):
    diagnose(people(team, size), "F32.1")
    browser = signed_in(researcher)
    for kind in set(Analysis.Kind.values) - ({"description"} if size > 5 else set()):
        result = analyse(kind)
        assert (result["state"], result["tables"]) == ("too_few", [])
        assert "Too few patients." in browser.get(reverse("analysis", args=[result["id"]])).text


def test_a_failed_job_shows_as_failed_and_can_be_asked_for_again(api, cohort):
    def ask():
        return api.post("/api/v1/analyses", {"cohort": cohort, "kind": "description"}).json()["id"]

    first = ask()
    assert ask() == first
    Job.objects.update(failed=True)
    assert api.get(f"/api/v1/analyses/{first}").json()["state"] == "failed"
    assert ask() != first


def test_a_result_says_when_notes_were_left_unread(team, analyse):
    write_note(people(team, 5)[0], "Mood is low.", read=False)
    Job.objects.update(failed=True)
    assert analyse("description")["summary"].endswith("had not been read when this ran, and were left out.")
