from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.accounts.services import end_access
from clinic_app.alerts.models import Alert
from clinic_app.alerts.services import ALERTING_CODES
from clinic_app.records.models import Note
from clinic_app.records.notes import add_notes, queue_reading
from ml_engine.codebook import FACTORS
from ml_engine.codebook.suicidality import LEVELS
from tests.builders import days_ago, run_jobs, signed_in, write_note

DISCLOSURE = "Reports suicidal ideation."


def acknowledge(client, alert, **fields):
    form = {"seen_version": alert.version, "what_was_done": "Seen today.", "due": days_ago(0)}
    form["owner"] = client.session["_auth_user_id"]
    return client.post(reverse("alert", args=[alert.patient_id, alert.pk]), form | fields)


def test_every_level_of_suicidality_alerts_and_only_current_findings_do():
    assert set(LEVELS) <= set(ALERTING_CODES)
    assert {FACTORS[code].kind for code in ALERTING_CODES} == {"abnormal"}


@pytest.mark.parametrize(
    ("text", "days", "alerts"),
    [
        (DISCLOSURE, 0, 1),
        (DISCLOSURE, 14, 1),
        (DISCLOSURE, 15, 0),
        ("She cut her forearm yesterday to relieve tension.", 0, 1),
        ("Endorses homicidal ideation.", 0, 1),
        ("Denies suicidal ideation.", 0, 0),
        ("Suicide attempt in 2009.", 0, 0),
        ("Her brother is suicidal.", 0, 0),
    ],
)
def test_which_notes_raise_an_alert(patient, text, days, alerts):
    write_note(patient, text, days=days)
    assert Alert.objects.count() == alerts


def test_notes_that_arrive_in_bulk_alert_too_and_are_grouped_by_patient(patient):
    add_notes(
        actor=None, drafts=[(Note(patient=patient, date=days_ago(days)), DISCLOSURE) for days in (1, 2, 90)]
    )
    run_jobs()
    assert Alert.objects.get().disclosures.count() == 2


def test_acknowledging_records_who_did_what_and_any_follow_up(browser, patient, clinician):
    write_note(patient, DISCLOSURE)
    assert acknowledge(browser, Alert.objects.get(), what_was_done=" ").status_code == 422
    acknowledge(browser, Alert.objects.get(), description="Ring tomorrow")
    alert = Alert.objects.get()
    assert (alert.state, alert.closed_by, alert.what_was_done) == ("acknowledged", clinician, "Seen today.")
    assert patient.actions.get().owner == clinician
    assert "already been acknowledged" in acknowledge(browser, alert).text


def test_a_disclosure_that_arrives_meanwhile_is_not_acknowledged_unseen(browser, patient):
    write_note(patient, DISCLOSURE)
    on_screen = Alert.objects.get()
    write_note(patient, "She has a plan to take an overdose tonight to end her life.")
    refused = acknowledge(browser, on_screen)
    assert "overdose tonight" in refused.text
    assert Alert.objects.get().state == "open"
    acknowledge(browser, on_screen, seen_version=refused.context["form"]["seen_version"].value())
    assert Alert.objects.get().state == "acknowledged"


def test_an_acknowledged_sentence_does_not_alert_again_but_a_new_note_does(browser, patient):
    note = write_note(patient, DISCLOSURE)
    acknowledge(browser, Alert.objects.get())
    queue_reading([note.pk])
    run_jobs()
    assert not Alert.objects.filter(state="open").exists()
    write_note(patient, DISCLOSURE)
    assert Alert.objects.filter(state="open").exists()


def test_an_overdue_alert_goes_to_the_duty_clinician(browser, patient, clinician, team):
    write_note(patient, DISCLOSURE)
    assert browser.get("/").context["alerts"][0].holders == [clinician]
    Alert.objects.update(raised_at=timezone.now() - timedelta(hours=5))
    assert browser.get("/").context["alerts"][0].holders == [team.duty_clinician]


def test_a_note_in_error_withdraws_its_alert_and_restoring_it_raises_one_again(browser, patient):
    url = reverse("note_error", args=[patient.pk, write_note(patient, DISCLOSURE).pk])
    browser.post(url, {"seen_version": 1, "reason": "Wrong patient"})
    run_jobs()
    assert Alert.objects.get().state == "withdrawn"
    browser.post(url, {"seen_version": 2})
    run_jobs()
    assert Alert.objects.filter(state="open").exists()


def test_correcting_a_notes_date_into_the_window_alerts(browser, patient):
    note = write_note(patient, DISCLOSURE, days=365)
    browser.post(
        reverse("edit_note", args=[patient.pk, note.pk]),
        {"seen_version": 1, "date": days_ago(0), "text": DISCLOSURE},
    )
    run_jobs()
    assert Alert.objects.get().state == "open"


def test_an_open_home_page_learns_of_a_new_alert(browser, patient):
    seen = {"alerts": browser.get("/").context["alerts_seen"]}
    assert "Alerts have changed" not in browser.get(reverse("home_news"), seen).text
    write_note(patient, DISCLOSURE)
    assert "Alerts have changed" in browser.get(reverse("home_news"), seen).text


def test_mending_a_typo_in_a_note_that_has_grown_old_keeps_its_alert(browser, patient):
    note = write_note(patient, "Reports suicidal ideation tonigt.", days=14)
    form = {"seen_version": 1, "date": days_ago(15), "text": "Reports suicidal ideation tonight."}
    browser.post(reverse("edit_note", args=[patient.pk, note.pk]), form)
    run_jobs()
    assert Alert.objects.get().state == "open"


def test_an_alert_is_never_with_a_deactivated_keyworker(patient, clinician, team):
    write_note(patient, DISCLOSURE)
    end_access(User.objects.filter(pk=clinician.pk))
    assert signed_in(team.duty_clinician).get("/").context["alerts"][0].holders == [team.duty_clinician]
