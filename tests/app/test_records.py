"""Patients, visits, diagnoses and notes, through the forms that clinicians use."""

import uuid
from datetime import date

import pytest
from django.db import IntegrityError, transaction
from django.urls import reverse
from hypothesis import given, settings
from hypothesis import strategies as st

from clinic_app.audit.models import AuditEntry, Event
from clinic_app.jobs.models import Job
from clinic_app.records import icd
from clinic_app.records.models import Note, Patient, Revision
from ml_engine.text import MAX_NOTE_BYTES
from tests.builders import days_ago, make_patient, make_user, signed_in, write_note


def post_note(client, patient, text, **fields):
    return client.post(
        reverse("add_note", args=[patient.pk]),
        {"seen_version": 1, "date": days_ago(0), "text": text, **fields},
    )


def listed(client, **query):
    return [line.patient.family_name for line in client.get("/", query).context["caseload"].lines]


def test_a_registered_patient_joins_the_team(browser, team, clinician):
    details = {"number": "007", "family_name": "Ng", "birth_date": "3 Mar 1980", "seen_version": 1}
    browser.post(
        reverse("register_patient"),
        details | {"team": team.pk, "start": days_ago(0), "keyworker": clinician.pk},
    )
    patient = Patient.objects.get()
    assert (patient.number, patient.birth_date) == ("007", date(1980, 3, 3))
    assert patient.periods.get().keyworker == clinician


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"birth_date": "01/02/1980"}, "Enter a date such as"),
        ({"birth_date": "2999-01-01"}, "in the future"),
        ({"number": "abc1"}, "already belongs to a patient"),
    ],
)
def test_a_doubtful_registration_is_refused(browser, team, change, message):
    make_patient(team, number="ABC1")
    details = {"number": "2", "family_name": "Ng", "birth_date": "1980-03-03", "seen_version": 1}
    response = browser.post(
        reverse("register_patient"), details | {"team": team.pk, "start": days_ago(0)} | change
    )
    assert message in response.text
    assert Patient.objects.count() == 1


def test_a_note_its_audit_entry_and_its_job_are_stored_together(browser, patient):
    post_note(browser, patient, "  Low mood.\r\nSlept badly.")
    note = Note.objects.get()
    assert note.current_revision().text == "  Low mood.\nSlept badly."
    assert Job.objects.get().subject_id == note.pk
    assert AuditEntry.objects.filter(event=Event.RECORD_CREATED, detail={"note_id": note.pk}).exists()


def test_two_tabs_each_save_to_their_own_patient(browser, patient, team):
    second = make_patient(team)
    for each in (patient, second):
        browser.get(reverse("add_note", args=[each.pk]))
    post_note(browser, patient, "About the first.")
    assert Note.objects.get().patient == patient


def test_a_note_cannot_join_another_patients_visit(browser, patient, team):
    visit = make_patient(team).visits.create(start=days_ago(1))
    assert post_note(browser, patient, "Low mood.", visit=visit.pk).status_code == 422


def test_a_form_sent_twice_stores_one_note_but_new_text_is_never_dropped(browser, patient):
    submission = uuid.uuid4()
    for text in ("First.", "First.", "Second."):
        post_note(browser, patient, text, submission=submission)
    assert list(Revision.objects.order_by("pk").values_list("text", flat=True)) == ["First.", "Second."]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n ", "empty"),
        ("PK\x03\x04\x00\x00", "binary"),
        ("é" * (MAX_NOTE_BYTES // 2 + 1), "over the limit of 1 MB"),
    ],
    ids=["empty", "binary", "too long"],
)
def test_an_unusable_note_is_refused_and_handed_back(browser, patient, text, message):
    response = post_note(browser, patient, text)
    assert message in response.text
    assert text in response.text
    assert not Note.objects.exists()


def test_a_note_of_exactly_the_limit_is_taken(browser, patient):
    assert post_note(browser, patient, "x" * MAX_NOTE_BYTES).status_code == 302


def test_typed_text_comes_back_when_the_session_has_ended(client, patient):
    response = post_note(client, patient, "Half an hour's <work>")
    assert "signed out" in response.text
    assert "Half an hour&#x27;s &lt;work&gt;" in response.text


def test_a_stale_form_shows_both_texts_and_overwrites_nothing(browser, patient, team):
    note = write_note(patient, "Original.", read=False)
    url, form = reverse("edit_note", args=[patient.pk, note.pk]), {"seen_version": 1, "date": days_ago(0)}
    signed_in(make_user("clinician", team)).post(url, form | {"text": "The colleague wrote this."})

    refused = browser.post(url, form | {"text": "I wrote this."})
    assert "The colleague wrote this." in refused.text
    assert "I wrote this." in refused.text
    assert note.revisions.count() == 2

    browser.post(
        url, form | {"text": "Both, merged.", "seen_version": refused.context["form"]["seen_version"].value()}
    )
    assert [each.text for each in note.revisions.order_by("number")] == [
        "Original.",
        "The colleague wrote this.",
        "Both, merged.",
    ]


def test_a_stale_visit_form_is_refused(browser, patient):
    visit = patient.visits.create(start=days_ago(3))
    url, form = (
        reverse("edit_visit", args=[patient.pk, visit.pk]),
        {"seen_version": 1, "kind": "home", "start": visit.start},
    )
    browser.post(url, form | {"cgi_s": 5})
    refused = browser.post(url, form | {"gaf": 70})
    assert "<dt>CGI-S, which saving again keeps</dt><dd>5 marked</dd>" in refused.text
    assert patient.visits.values_list("cgi_s", "gaf").get() == (5, None)
    browser.post(url, dict(refused.context["form"].data.lists()))
    assert patient.visits.values_list("cgi_s", "gaf").get() == (5, 70)


@pytest.mark.parametrize(
    "change",
    [
        {"gaf": 0},
        {"gaf": 101},
        {"cgi_s": 8},
        {"start": days_ago(-3), "gaf": 50},
        {"end": "2020-01-01"},
        {"start": "1960-01-01"},
    ],
)
def test_an_impossible_visit_is_refused(browser, patient, change):
    form = {"seen_version": 1, "kind": "inpatient", "start": days_ago(3)}
    assert browser.post(reverse("add_visit", args=[patient.pk]), form | change).status_code == 422


@pytest.mark.parametrize(
    ("system", "typed", "stored"),
    [("icd10", " f32.1", "F32.1"), ("icd9", "29622", "296.22"), ("icd10", "296.22", None)],
)
def test_diagnosis_codes_are_checked_and_tidied(browser, patient, system, typed, stored):
    browser.post(
        reverse("add_diagnosis", args=[patient.pk]),
        {"seen_version": 1, "system": system, "code": typed, "date": days_ago(0)},
    )
    assert patient.diagnoses.values_list("code", flat=True).first() == stored


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sampled_from(["icd9", "icd10"]), st.text("EFVfv0123456789. ", max_size=8))
def test_tidying_a_code_twice_changes_nothing(system, typed):
    code = icd.normalised(system, typed)
    assert code is None or icd.normalised(system, code) == code


def test_a_record_in_error_leaves_the_list_and_can_be_restored(browser, patient):
    url = reverse("patient_error", args=[patient.pk])
    browser.post(url, {"seen_version": 1, "reason": "Duplicate"})
    assert (listed(browser), listed(browser, show="errors")) == ([], ["Okafor"])
    assert post_note(browser, patient, "Reports suicidal ideation.").status_code == 422
    browser.post(url, {"seen_version": 1, "reason": "Sent twice"})
    assert listed(browser) == []
    browser.post(url, {"seen_version": 2})
    assert listed(browser) == ["Okafor"]


@pytest.mark.parametrize("query", ["zoe", "OKAFOR, Z", "17 May 1970", "17/05/1970", "1970-05-17", "f32"])
def test_search_finds_a_patient(browser, patient, team, other_team, query):
    patient.diagnoses.create(date=days_ago(9), code="F32.1")
    make_patient(team, birth_date=date(1980, 1, 1))
    make_patient(other_team, family_name="Okafor", given_name="Zoe").diagnoses.create(
        date=days_ago(9), code="F32.1"
    )
    assert listed(browser, q=query) == ["Okafor"]


@pytest.mark.parametrize(
    "query", [{"q": "%"}, {"q": "\0"}, {"sort": "x"}, {"page": "9" * 30}, {"team": "9" * 30}]
)
def test_odd_searches_do_not_break_the_list(browser, patient, query):
    assert listed(browser, **query) == ([] if query == {"q": "%"} else ["Okafor"])


def test_the_record_can_be_searched_by_its_current_words(browser, patient):
    wanted = write_note(patient, "Started lithium.", read=False)
    write_note(patient, "Started sertraline.", read=False)
    found = browser.post(reverse("record", args=[patient.pk]), {"q": "LITHIUM"}).context["contents"]
    assert list(found.notes) == [wanted]


@pytest.mark.parametrize("model", [AuditEntry, Revision])
def test_the_database_refuses_to_rewrite_history(patient, model):
    write_note(patient, "Low mood.", read=False)
    for rewrite in (lambda: model.objects.update(id=0), lambda: model.objects.all()._raw_delete("default")):
        with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
            rewrite()


def test_a_visit_can_be_booked_and_is_not_yet_attended(browser, patient):
    form = {"seen_version": 1, "kind": "home", "start": days_ago(-7), "attended": "true"}
    browser.post(reverse("add_visit", args=[patient.pk]), form)
    assert patient.visits.get().attended is None


def test_the_list_sorts_by_the_latest_note_and_what_it_documents(browser, team):
    first, second, _ = (make_patient(team, family_name=name) for name in "ABC")
    write_note(first, "Reports suicidal ideation.", days=90)
    write_note(first, "Denies SI.", days=1)
    write_note(second, "Reports suicidal ideation.", days=30)
    assert listed(browser, sort="-suicidality") == listed(browser, sort="note") == ["B", "A", "C"]
    assert listed(browser, sort="-note") == ["A", "B", "C"]
