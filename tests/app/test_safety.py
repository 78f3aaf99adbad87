"""The rules of docs/safety.md, where features meet."""

import pytest
from django.urls import reverse

from clinic_app.alerts.models import Alert
from clinic_app.analysis.corrections import Concept, Seen, add_finding
from clinic_app.annotation.datasets import frozen_test_set, take_training_set
from clinic_app.audit.models import AuditEntry
from clinic_app.console.records.merging import merge
from clinic_app.functioning.declines import Declines, open_caseload
from clinic_app.functioning.examples import examples_of
from clinic_app.jobs.celery import work
from clinic_app.records.models import Note
from ml_engine.functioning.cohorts import Criteria
from ml_engine.functioning.examples import is_test_patient
from tests.app.cohorts.planting import PICTURES
from tests.app.crisis.making import freeze, had_crisis
from tests.app.security.tables import tables_holding
from tests.builders import make_patient, run_jobs, write_note
from tests.label_builders import judge_sentence, make_test_set

DISCLOSURE = "Reports suicidal ideation."


def test_a_form_left_open_on_a_duplicate_saves_nothing_out_of_sight(browser, administrator, patient, team):
    duplicate = make_patient(team)
    url = reverse("add_note", args=[duplicate.pk])
    form = browser.get(url).context["form"]
    merge(actor=administrator, survivor=patient, duplicate=duplicate)
    typed = {field.name: field.value() for field in form if field.value()} | {"text": DISCLOSURE}
    assert browser.post(url, typed).status_code == 404
    assert not Note.objects.exists()
    assert browser.post(reverse("add_note", args=[patient.pk]), typed).status_code == 302


@pytest.mark.parametrize(
    "text",
    ["Denies hearing voices.", "Her brother hears voices.", "History of auditory hallucinations in 2009."],
)
def test_a_denied_past_or_relatives_symptom_adds_to_no_score(browser, patient, text):
    write_note(patient, "She hears voices.", days=1)
    write_note(patient, f"Mood is depressed. {text}")
    today, before = browser.get(reverse("symptoms", args=[patient.pk])).context["course"].days
    assert (today.scores["positive"] or 0, before.scores["positive"]) == (0, 1)


def test_a_duplicates_disclosure_alerts_on_the_record_that_stays(administrator, patient, team):
    duplicate = make_patient(team)
    notes = [write_note(duplicate, DISCLOSURE, days=1), write_note(duplicate, DISCLOSURE, read=False)]
    merge(actor=administrator, survivor=patient, duplicate=duplicate)
    run_jobs()
    alert = Alert.objects.get(state="open")
    assert (alert.patient, {each.note for each in alert.disclosures.all()}) == (patient, set(notes))


def test_symptom_scores_are_called_no_rating_and_add_no_diagnosis(browser, patient):
    write_note(patient, " ".join(PICTURES["F30.1"]))
    for page in ("symptoms", "chart"):
        assert "not a clinician's rating" in browser.get(reverse(page, args=[patient.pk])).text
    assert not patient.diagnoses.exists()


def test_a_merged_duplicate_is_on_no_list(administrator, clinician, team):
    survivor, duplicate = had_crisis(team, 40), had_crisis(team, 20)
    write_note(duplicate, "GAF 25.")
    merge(actor=administrator, survivor=survivor, duplicate=duplicate)
    declines = Declines(open_caseload(clinician), 30)
    assert ([each.patient for each in declines.listed], declines.unknown) == ([survivor.pk], [])
    assert [each.patient for each in freeze(team).scores.all()] == [survivor]


@pytest.mark.parametrize("taught_one_stays", [False, True])
def test_a_merge_with_a_training_patient_leaves_the_test_set(administrator, expert, team, taught_one_stays):
    taught, tested, other = (write_note(make_patient(team), "Feels meh.", read=False) for _ in range(3))
    judge_sentence(expert, taught, "meh", ["mood.depressed"])
    take_training_set(False)
    make_test_set(expert, {tested: {}, other: {}})
    survivor, duplicate = (taught, tested) if taught_one_stays else (tested, taught)
    merge(actor=administrator, survivor=survivor.patient, duplicate=duplicate.patient)
    assert [each.note_id for each in frozen_test_set(False).notes] == [other.pk]
    assert take_training_set(False).lessons == []


def test_a_functioning_model_is_not_measured_on_whom_it_met_under_another_number(administrator, team):
    sides = {}
    while len(sides) < 2:
        patient = make_patient(team)
        sides[is_test_patient(patient.pk)] = patient
    write_note(sides[False], "Low mood. GAF 30.")
    merge(actor=administrator, survivor=sides[True], duplicate=sides[False])
    options = {"most_notes": 9, "cohorts_only": False}
    assert [each.is_test for each in examples_of(False, Criteria(), has_rival=False, **options)] == [True]
    assert examples_of(False, Criteria(), has_rival=True, **options) == []


def test_a_notes_words_reach_no_job_message_log_or_audit_entry(
    clinician, patient, monkeypatch, caplog, django_capture_on_commit_callbacks
):
    caplog.set_level("DEBUG", "clinic_app")
    sent = []
    monkeypatch.setattr(work, "apply_async", lambda *args, **options: sent.append((args, options)))
    with django_capture_on_commit_callbacks(execute=True):
        note = write_note(patient, "Told Quillon of her suicidal ideation.", read=False)
    assert tables_holding("Quillon") == ["records.Revision"]
    run_jobs()
    add_finding(
        actor=clinician, note=note, seen=Seen(1, 0), words="Quillon", start=None, concept=Concept("falls")
    )
    assert sent
    assert "Quillon" not in f"{sent}{caplog.text}{list(AuditEntry.objects.values())}"
