import re

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils.html import strip_tags

from clinic_app.audit.models import AuditEntry, Event
from tests.app.screening.taking import reply, start_rating
from tests.builders import days_ago, write_note


def summary(client, patient, section=None):
    html = client.get(reverse("patient_summary", args=[patient.pk])).text
    if section:
        html = re.search(f'id="{section}">(.*?)</section>', html, re.DOTALL)[1]
    return " ".join(strip_tags(html).split())


def test_an_old_attempt_stays_in_view_and_is_dated_beside_a_later_denial(browser, patient):
    old = write_note(patient, "Took an overdose last night intending to die.", days=300)
    for days in range(6):
        write_note(patient, "Denies suicidal ideation. Affect is flat.", days=days)
    risk = summary(browser, patient, "risk")
    assert risk.count("Denied") == 5
    assert re.search(f"{old.date:%b %Y} Suicide attempt.* Took an overdose", risk)
    now = summary(browser, patient, "mental-state")
    assert "Flat" in now.title()
    assert "attempt" not in now


def test_it_holds_the_record_and_open_work_and_is_logged_as_an_export(browser, clinician, patient):
    write_note(patient, "Reports suicidal ideation.")
    patient.diagnoses.create(date=days_ago(3), code="F32.1")
    patient.diagnoses.create(date=days_ago(3), code="F20.0", in_error=True)
    patient.medications.create(name="Sertraline", start=days_ago(30))
    patient.medications.create(name="Lithium", start=days_ago(30), end=days_ago(9))
    patient.visits.create(start=days_ago(2), kind="inpatient", cgi_s=5)
    text = summary(browser, patient)
    for words in ("F32.1", "Sertraline", "no discharge recorded 5 marked not rated", f"with {clinician}"):
        assert words in text
    assert "F20.0" not in text
    assert "Lithium" not in text
    assert AuditEntry.objects.get(event=Event.EXPORTED).patient_id == patient.pk


def test_a_disclosure_in_a_questionnaire_is_listed_though_no_note_has_it(browser, patient):
    write_note(patient, "Denies suicidal ideation.")
    assert "None was found" in summary(browser, patient, "risk")
    reply(browser, start_rating(browser, patient), 2)
    assert "disclosed in a questionnaire" in summary(browser, patient, "risk")


def test_unread_notes_are_never_shown_as_nothing_found(browser, patient, unread_notes):
    text = summary(browser, patient)
    for words in ("3 notes have not been read", "Waiting to be read", "Reading failed"):
        assert words in text
    assert "None was found" not in text
    assert "Not documented" not in text


def test_an_older_mental_state_is_marked_when_the_latest_note_is_unread(browser, patient):
    write_note(patient, "Affect is flat.", days=5)
    write_note(patient, "Affect is bright.", read=False)
    assert "A later note has not been read" in summary(browser, patient, "mental-state")


def test_its_queries_do_not_grow_with_the_record(browser, patient):
    def queries_after_notes(count):
        for _ in range(count):
            visit = patient.visits.create(start=days_ago(1))
            write_note(patient, "Reports suicidal ideation. Fell at home. Affect is flat.", visit=visit)
        with CaptureQueriesContext(connection) as queries:
            summary(browser, patient)
        return len(queries)

    assert queries_after_notes(1) == queries_after_notes(7)
