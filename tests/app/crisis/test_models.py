import json
from dataclasses import replace
from functools import partial
from io import StringIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import reverse

from benchmarks.crisis_site import store_site
from clinic_app.core.errors import Refusal
from clinic_app.crisis import store, training
from clinic_app.crisis.loading import load_histories
from clinic_app.crisis.models import Evaluation, SiteConcept
from clinic_app.crisis.selectors import site_of
from clinic_app.registry.models import ModelVersion
from clinic_app.registry.services import roll_back
from ml_engine.crisis.calendar import day_of
from ml_engine.crisis.definition import DEFAULT
from ml_engine.crisis.modelfile import read_model
from ml_engine.crisis.study import run_study
from ml_engine.synthetic.sites import TELLING, generate_site
from tests.app.crisis.making import feed, freeze, had_crisis
from tests.builders import days_ago, make_user, run_jobs, signed_in

MODELS, DEFINITION = reverse("crisis_models"), reverse("crisis_definition")


@pytest.fixture(autouse=True)
def short_search(monkeypatch):
    monkeypatch.setattr(training, "run_study", partial(run_study, rounds=2))


@pytest.fixture
def history(team):
    store_site(generate_site(TELLING, 300, 130, day_of(days_ago(0))), [team])


def upload(client, route, data):
    return client.post(reverse(route), {"file": SimpleUploadedFile("upload", data)}, follow=True)


def define(console, **changes):
    site = site_of(False)
    typed = {
        name: ", ".join(each) if isinstance(each, list) else each for name, each in site.criteria.items()
    }
    return console.post(DEFINITION, typed | {"seen_version": site.version} | changes)


def test_a_model_is_trained_proposed_used_exchanged_and_retired(
    history, team, console, browser, administrator
):
    page = console.post(reverse("crisis_train"), follow=True)
    assert "Waiting its turn" in page.text
    assert "under way" in console.post(reverse("crisis_train")).text
    run_jobs()
    evaluation = Evaluation.objects.get()
    assert site_of(False).model is None
    assert "Proposed:" in console.get(MODELS).text
    for variant in evaluation.report["models"]:
        assert (
            browser.get(reverse("crisis_evaluation", args=[evaluation.pk]), {"model": variant}).status_code
            == 200
        )

    proposed = evaluation.trained.get(data__variant=evaluation.report["proposed"])
    console.post(reverse("crisis_use", args=[proposed.pk]))
    assert freeze(team).model == proposed
    assert all(
        words in browser.get(reverse("crisis_list")).text for words in ("in 100", "Replayed for all teams")
    )

    file = console.get(reverse("crisis_export", args=[proposed.pk])).content
    assert b"S000" not in file
    assert "was trained here" in upload(console, "crisis_import", file).text
    theirs = replace(read_model(file), origins=["another site"])
    assert "kept apart" in upload(console, "crisis_import", replace(theirs, synthetic=True).to_bytes()).text
    upload(console, "crisis_import", theirs.to_bytes())
    assert "imported already" in upload(console, "crisis_import", theirs.to_bytes()).text
    console.post(reverse("crisis_use", args=[store.imported_models(site_of(False)).get().pk]))
    freeze(team)
    assert "has not been tested on this site" in browser.get(reverse("crisis_list")).text

    console.post(reverse("crisis_train"), {"other": site_of(False).model.pk})
    run_jobs()
    assert len(Evaluation.objects.latest("pk").report["models"]) == 8
    assert len(read_model(store.contents_of(ModelVersion.objects.get(data__variant="tuned"))).origins) == 2
    assert "Replayed for all teams" in browser.get(reverse("crisis_list")).text

    demo_console = signed_in(make_user("administrator", synthetic=True))
    assert demo_console.post(reverse("crisis_use", args=[proposed.pk])).status_code == 404
    assert demo_console.get(reverse("crisis_evaluation", args=[evaluation.pk])).status_code == 404

    evaluation.report["models"][proposed.data["variant"]]["beats_baseline"] = False
    evaluation.save()
    assert "did not beat" in console.post(reverse("crisis_use", args=[proposed.pk]), follow=True).text
    console.post(reverse("crisis_use", args=[ModelVersion.objects.get(data__variant="tuned").pk]))
    define(console, crisis_contacts=False)
    assert "earlier definition" in console.post(reverse("crisis_use", args=[proposed.pk]), follow=True).text
    assert freeze(team).model is None
    with pytest.raises(Refusal, match="earlier definition"):
        roll_back(actor=administrator, kind="crisis")


def test_crisis_evaluate_prints_the_figures_and_keeps_nothing(history):
    call_command("crisis_evaluate", "--test-from", str(days_ago(250)), stdout=(out := StringIO()))
    printed = json.loads(out.getvalue())
    assert printed["patient_weeks"] > 1000
    assert list(printed["models"]) == ["baseline", "structured"]
    assert all(each["auroc"] > 0.55 and each["weekly"]["auroc"]["sd"] for each in printed["models"].values())
    assert not ModelVersion.objects.exists()


def test_weeks_beyond_the_slowest_feed_are_neither_learned_nor_measured(history, team, monkeypatch):
    def weeks_measured():
        call_command("crisis_evaluate", "--test-from", str(days_ago(250)), stdout=(out := StringIO()))
        return json.loads(out.getvalue())["patient_weeks"]

    feed(team, 400, late_after_days=None)
    with_a_one_off_load = weeks_measured()
    feed(team, 70)
    assert weeks_measured() < with_a_one_off_load
    freeze(team)
    monkeypatch.setattr(store, "NIGHT", range(24))
    store.request_due_training()
    assert Evaluation.objects.get().records_to == days_ago(70)


@pytest.mark.parametrize(
    ("day", "cause"), [("1 May", "takes a date"), ("2024-01-01", "nothing to learn from")]
)
def test_crisis_evaluate_names_the_cause_of_a_refusal(patient, day, cause):
    with pytest.raises(CommandError, match=cause):
        call_command("crisis_evaluate", "--test-from", day)


def test_training_comes_overnight_and_too_little_data_is_explained(team, browser, monkeypatch):
    had_crisis(team, 100)
    freeze(team)
    monkeypatch.setattr(store, "NIGHT", range(0))
    store.request_due_training()
    assert not Evaluation.objects.exists()
    monkeypatch.setattr(store, "NIGHT", range(24))
    for _ in range(2):
        store.request_due_training()
        run_jobs()
    assert "nothing to learn from" in Evaluation.objects.get().explanation
    assert "nothing to learn from" in browser.get(MODELS).text


def test_another_kind_of_file_is_no_model(console):
    assert "not a crisis model" in upload(console, "crisis_import", b"patient_id,date\n").text


def test_the_definition_decides_the_next_list(team, console):
    patient = had_crisis(team, 100)
    patient.visits.create(kind="inpatient", start=days_ago(5), service="Rowan Ward")
    assert freeze(team).scores.get().standing == "ranked"
    assert "Rowan Ward" in console.get(DEFINITION).text
    assert "is not a code" in define(console, acute_codes="F23, psychosis").text
    assert define(console, psychiatric_words="rowan", acute_codes="f23; x60 - x84").status_code == 302
    assert site_of(False).definition.acute_codes == ["F23", "X60-X84"]
    assert freeze(team).scores.get().standing == "in_crisis"
    assert "changed after you opened it" in define(console, seen_version=1).text


def test_a_sites_own_concepts_join_the_features_once(patient, console, tmp_path):
    table = (
        f"patient_id,date,concept_id,name\n{patient.number},2024-05-01,C0233762,Voices\nx,2024-05-01,C1,\n"
    )
    assert "Line 4: write dates" in upload(console, "crisis_concepts", f"{table}x,1/5/24,C1,".encode()).text
    assert not SiteConcept.objects.exists()
    assert "1 of 2 rows name no known patient" in upload(console, "crisis_concepts", table.encode()).text
    (tmp_path / "concepts.csv").write_text(table)
    call_command("crisis_import_concepts", tmp_path / "concepts.csv", stdout=StringIO())
    assert load_histories(False, DEFAULT, days_ago(9000)).mentions["code"].to_list() == ["own:C0233762"]
