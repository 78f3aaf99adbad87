import csv
import io
import json

import pytest
from django.urls import reverse

from clinic_app.analysis.active import active_reader
from clinic_app.analysis.models import Reading, Summary
from clinic_app.audit.models import AuditEntry
from clinic_app.chart.presenters.note import key_of
from clinic_app.core.errors import Refusal
from clinic_app.functioning.declines import Declines, open_caseload
from clinic_app.functioning.examples import examples_of
from clinic_app.functioning.policy import FunctioningPolicy
from clinic_app.records.models import Patient
from clinic_app.registry import services as registry
from clinic_app.registry.models import Kind, ModelVersion, TrainingRun
from ml_engine.functioning.cohorts import Criteria
from ml_engine.functioning.examples import is_test_patient
from tests.api_client import api_of
from tests.builders import days_ago, make_patient, make_team, make_user, run_jobs, signed_in, write_note
from tests.functioning_builders import TRAINING, make_rated_clinic, text_of
from tests.label_builders import make_test_set

ILL = "He hears voices and has stopped <b>washing</b>. He is homeless. Judgment is poor."
WELL = "Mood is euthymic. Denies SI. She works full-time and sees her friends at weekends."


def note_page(browser, note):
    return browser.get(reverse("note", args=[note.patient_id, note.pk])).text


def declines(clinician, days=30):
    return Declines(open_caseload(clinician), days)


def examples(**options):
    return examples_of(
        False, Criteria(), **{"most_notes": 99, "cohorts_only": False, "has_rival": False} | options
    )


def test_the_note_page_gives_the_estimate_with_its_reasons_or_says_why_there_is_none(browser, patient):
    page = note_page(browser, write_note(patient, ILL))
    assert all(each in page for each in ("Chance of severe impairment", "Flagged", "Self-care: homeless"))
    assert "<b>washing</b>" not in page
    brief = write_note(patient, "Did not attend. GAF 20.")
    assert "says too little" in note_page(browser, brief)
    Reading.objects.update(functioning=None)
    assert "has not been estimated" in note_page(browser, brief)
    assert "Chance of severe" not in note_page(browser, write_note(patient, ILL, read=False))


def test_a_correction_changes_the_estimate_at_once(browser, patient):
    note = write_note(patient, ILL)
    where = [note.patient_id, note.pk]
    seen = {"revision_number": 1, "last_correction_id": 0}
    voices = key_of(note.findings.get(code="thought.auditory_hallucinations"))
    first = Summary.objects.get().severe_probability
    browser.post(reverse("judge_finding", args=where), seen | {"rejected": voices})
    rejected = Summary.objects.get().severe_probability
    browser.post(
        reverse("name_finding", args=where), seen | {"words": "Judgment", "concept": "suicidal.plan"}
    )
    assert rejected < first < Summary.objects.get().severe_probability
    assert "Psychosis:" not in note_page(browser, note)


def test_an_estimate_is_never_shown_or_exported_as_a_rating(browser, clinician, patient):
    note = write_note(patient, ILL)
    probability = note.summary.severe_probability
    series = browser.get(reverse("chart", args=[patient.pk])).context["trends"].series
    assert "estimate, not a rating" in series["flagged_estimates"][0].words.lower()
    assert not {"stated_gaf", "rated_gaf"} & set(series)

    api = api_of(clinician)
    shown = api.get(f"/api/v1/notes/{note.pk}").json()
    assert shown["stated_gaf"] is None
    expected = {"severe_probability": probability, "reaches_threshold": True, "estimator": "day_one"}
    assert shown["functioning_estimate"] == expected
    table = api.get(reverse("api_export", args=["scores", "csv"])).getvalue().decode("utf-8-sig")
    (row,) = [each for each in csv.DictReader(io.StringIO(table)) if each["estimated_probability"]]
    assert (row["source"], row["value"]) == ("model_estimate", "")
    assert float(row["estimated_probability"]) == probability
    entries = json.loads(api.get(reverse("api_fhir", args=[patient.pk])).getvalue())["entry"]
    (observation,) = [each["resource"] for each in entries if "valueQuantity" in each["resource"]]
    assert observation["code"]["coding"][0]["system"] == "urn:mindchart:estimate"
    assert observation["status"] == "preliminary"


@pytest.mark.parametrize(
    ("notes", "turned"),
    [
        ({60: WELL, 10: ILL}, 10),
        ({60: WELL, 20: ILL, 10: "Did not attend.", 5: ILL}, 20),
        ({10: ILL}, 10),
        ({60: ILL, 10: ILL}, None),
        ({60: WELL, 20: ILL, 5: WELL}, None),
        ({60: WELL, 10: f"{ILL} GAF 51."}, None),
        ({60: WELL, 10: f"{WELL} GAF 50."}, 10),
        ({60: WELL, 10: "GAF 40.", 5: WELL}, 10),
        ({35: "GAF 40.", 20: WELL, 5: ILL}, None),
    ],
)
def test_newly_severe_means_that_it_turned_in_the_period_and_still_is(clinician, patient, notes, turned):
    for days, text in notes.items():
        write_note(patient, text, days=days, read=False)
    run_jobs()
    assert [each.turned.date for each in declines(clinician).listed] == ([days_ago(turned)] if turned else [])


def test_a_rating_at_a_visit_comes_before_that_days_estimate(clinician, patient):
    write_note(patient, ILL, days=3)
    visit = patient.visits.create(start=days_ago(3), gaf=70)
    assert declines(clinician).listed == []
    patient.visits.create(start=days_ago(1), gaf=35)
    (decline,) = declines(clinician).listed
    assert (decline.before.visit, decline.turned.gaf) == (visit.pk, 35)


def test_the_list_has_only_the_teams_current_patients_and_names_those_without_a_level(
    browser, clinician, patient, team, other_team
):
    dead, left, silent, stranger = (make_patient(each) for each in (team, team, team, other_team))
    for each in (patient, dead, left, stranger):
        write_note(each, ILL, days=2)
    write_note(silent, ILL, read=False)
    Patient.objects.filter(pk=dead.pk).update(death_date=days_ago(1))
    left.periods.update(end=days_ago(1))
    page = browser.get(reverse("newly_severe"))
    assert [each for each, _ in page.context["rows"]] == [patient]
    assert "1 note is waiting" in page.text
    assert AuditEntry.objects.get(event="patient_listed").patient_id == patient.pk
    unknown = browser.get(reverse("newly_severe"), {"view": "unknown", "days": "x", "team": other_team.pk})
    assert [each for each, _ in unknown.context["rows"]] == [silent]
    answer = api_of(clinician).get(reverse("api_newly_severe")).json()
    assert ([each["patient"] for each in answer["results"]], answer["unknown"]) == ([patient.pk], [silent.pk])


def test_labels_come_from_an_expert_the_note_or_its_visit(patient, team):
    stay = patient.visits.create(start=days_ago(9), kind="inpatient", gaf=30)
    write_note(patient, "First day.", days=9, visit=stay)
    write_note(patient, "Later in the stay.", days=5, visit=stay)
    write_note(patient, "GAF 51.", days=9, visit=stay)
    write_note(patient, "GAF 0.")
    rated = write_note(make_patient(team), "Low mood. GAF 70.")
    make_test_set(make_user("expert", team), {rated: {}}, ratings={rated: 50})
    found = examples()
    labels = {"First day.": True, "GAF 51.": False, "Low mood. GAF 70.": True}
    assert {each.text: each.is_severe for each in found} == labels
    assert [each.is_test for each in found] == [is_test_patient(patient.pk)] * 2 + [True]


def test_opted_out_restricted_and_demo_patients_are_not_trained_on(team):
    demo = make_team("Demo", synthetic=True)
    others = [
        make_patient(team, research_opt_out=True),
        make_patient(team, restricted=True),
        make_patient(demo),
    ]
    for each in others:
        write_note(each, f"{ILL} GAF 30.")
    assert examples() == []


def test_notes_before_the_first_diagnosis_teach_the_general_model_and_later_ones_the_diseases(patient, team):
    for days in (300, 200):
        patient.diagnoses.create(date=days_ago(days), code="F20.0")
    patient.medications.create(name="Risperidone 2 mg", start=days_ago(300))
    for days in (350, 250, 100):
        write_note(patient, "GAF 40.", days=days)
    write_note(make_patient(team), "GAF 40.")
    assert [(each.teaches, each.cohort) for each in examples(cohorts_only=True)] == [
        ("general", "general"),
        ("schizophrenia", "general"),
        ("schizophrenia", "schizophrenia"),
    ]


def test_training_with_too_few_notes_says_so_and_bad_options_are_refused(administrator):
    pytest.importorskip("torch")
    client, url = signed_in(administrator), reverse("functioning_train")
    assert "cannot be fine-tuned" in client.post(url, TRAINING | {"fine_tune": "on"}).text
    assert client.post(url, TRAINING | {"learning_rate": "nan"}).status_code == 422
    demo = signed_in(make_user("administrator", synthetic=True))
    assert "only the reader" in demo.post(url, TRAINING | {"encoder": "some/model"}).text
    client.post(url, TRAINING)
    run_jobs()
    assert "too few rated notes" in client.get(reverse("functioning_models")).text


def test_a_better_model_replaces_the_day_one_estimate_until_it_cannot_be_used(
    browser, administrator, patient, team, monkeypatch
):
    pytest.importorskip("torch")
    make_rated_clinic(team)
    note = write_note(patient, text_of(is_severe=True))
    signed_in(administrator).post(reverse("functioning_train"), TRAINING)
    run_jobs()
    version = TrainingRun.objects.get().version
    assert Summary.objects.get(note=note).estimator == "day_one"
    assert "by more than chance" in browser.get(reverse("functioning_models")).text

    overall = version.figures["test"]["overall"]
    with monkeypatch.context() as patch:
        patch.setitem(overall["day_one"], "auc", overall["model"]["auc"])
        with pytest.raises(Refusal, match="no better than the day-one estimate"):
            registry.activate(actor=administrator, kind=Kind.FUNCTIONING, version=version, reason="I like it")
    registry.activate(actor=administrator, kind=Kind.FUNCTIONING, version=version)
    run_jobs()
    assert Summary.objects.values_list("estimator", "estimated_severe").get(note=note) == ("general", True)
    assert 'class="heat-4"' in note_page(browser, note)
    assert active_reader(synthetic=True).functioning is None

    ModelVersion.objects.update(figures=version.figures | {"encoder_digest": "an earlier one"})
    assert "earlier reader" in browser.get(reverse("newly_severe")).text
    assert not FunctioningPolicy().objections(ModelVersion.objects.get())[0].can_overrule
    ModelVersion.objects.update(sha256="0" * 64, files=version.files | {"words.onnx": "0" * 64})
    assert write_note(patient, ILL).summary.estimator == "day_one"
    assert "words.onnx of model" in browser.get(reverse("functioning_models")).text
