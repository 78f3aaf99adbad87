"""Emergency access, restricted records, and searches that stay out of URLs."""

from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.alerts.models import Alert
from clinic_app.records.care import leave_team
from clinic_app.records.emergencies import MAX_MISSES_AN_HOUR
from clinic_app.records.models import EmergencyAccess
from tests.api_client import api_of
from tests.app.crisis.making import freeze, had_crisis
from tests.builders import days_ago, make_patient, make_user, signed_in, write_note

REASON = "Brought to A&E by the police"


@pytest.fixture
def outsider(other_team):
    return signed_in(other_team.duty_clinician)


def break_in(client, patient, **given):
    details = {"who": patient.number, "birth_date": patient.birth_date, "reason": REASON} | given
    return client.post(reverse("emergency_access"), details)


def status_of(client, route, patient):
    return client.get(reverse(route, args=[patient.pk])).status_code


def restrict_to(client, patient, *staff, route="restrict_record"):
    patient.refresh_from_db()
    form = {"seen_version": patient.version, "staff": [each.pk for each in staff]}
    return client.post(reverse(route, args=[patient.pk]), form)


@pytest.mark.parametrize(
    "wrong", [{"reason": ""}, {"birth_date": "1970-05-18"}, {"birth_date": ""}, {"who": "O"}]
)
def test_an_emergency_needs_a_reason_and_both_identifiers(outsider, patient, wrong):
    assert break_in(outsider, patient, **wrong).status_code == 422
    assert status_of(outsider, "chart", patient) == 404


def test_an_emergency_opens_one_record_for_a_while_and_no_list_or_export(outsider, other_team, patient):
    assert "Emergency access until" in outsider.get(break_in(outsider, patient, who="okafor").url).text
    assert {status_of(outsider, route, patient) for route in ("record", "care", "add_note")} == {200}
    closed = (
        "join_team",
        "restrict_record",
        "edit_patient",
        "patient_error",
        "export_fhir",
        "patient_summary",
    )
    assert {status_of(outsider, route, patient) for route in closed} == {404}
    assert "OKAFOR" not in outsider.get("/").text
    assert api_of(other_team.duty_clinician).get(f"/api/v1/patients/{patient.pk}").status_code == 404
    EmergencyAccess.objects.update(expires_at=timezone.now())
    assert status_of(outsider, "chart", patient) == 404


def test_a_note_that_outlasts_its_emergency_access_is_saved_once_that_is_renewed(outsider, patient):
    url = reverse("add_note", args=[patient.pk])
    note = {"seen_version": 1, "date": days_ago(0), "text": "Seen in A&E."}
    assert "emergency" not in outsider.get(url).text
    break_in(outsider, patient)
    EmergencyAccess.objects.update(expires_at=timezone.now())
    assert reverse("emergency_access") in outsider.get(url).text
    refusal = outsider.post(url, note, headers={"HX-Request": "true"})
    assert refusal.text.startswith("Your emergency access has ended. Nothing was saved.")
    assert not patient.notes.exists()
    break_in(outsider, patient)
    outsider.post(url, note)
    assert patient.notes.get().current_revision().text == "Seen in A&E."


def test_an_emergency_is_shown_to_the_team_and_flagged_until_reviewed(outsider, patient, browser, console):
    outsider.get(break_in(outsider, patient).url)
    assert "by the police" in browser.get(reverse("care", args=[patient.pk])).text
    assert "1 use of emergency access to review" in console.get(reverse("console")).text
    rows = console.get(reverse("audit_log"), {"patient": patient.pk}).context["trail"].rows
    assert {row["entry"].event for row in rows if row["in_emergency"]} == {
        "chart_viewed",
        "emergency_access_opened",
    }
    console.post(
        reverse("review_emergency", args=[EmergencyAccess.objects.get().pk]), {"verdict": "not_justified"}
    )
    assert "to review" not in console.get(reverse("console")).text
    assert status_of(outsider, "chart", patient) == 404


def test_nobody_reviews_their_own_emergency(patient):
    both = signed_in(make_user("clinician", is_administrator=True))
    break_in(both, patient)
    both.post(reverse("review_emergency", args=[EmergencyAccess.objects.get().pk]), {"verdict": "justified"})
    assert EmergencyAccess.objects.get().verdict == ""


def test_the_emergency_form_cannot_be_used_to_browse_or_from_the_demo(outsider, patient):
    assert break_in(signed_in(make_user("clinician", synthetic=True)), patient).status_code == 422
    for _ in range(MAX_MISSES_AN_HOUR):
        break_in(outsider, patient, who="Guess")
    assert "Too many attempts" in break_in(outsider, patient).text


def test_a_restriction_needs_a_clinician_and_an_administrator_can_lift_it(
    browser, clinician, team, patient, console
):
    colleague = signed_in(team.duty_clinician)
    assert "at least one clinician" in restrict_to(browser, patient, make_user("expert", team)).text
    restrict_to(browser, patient, clinician)
    assert (status_of(browser, "chart", patient), status_of(colleague, "chart", patient)) == (200, 404)
    assert colleague.get("/").context["caseload"].page.paginator.count == 0
    restrict_to(console, patient, route="console_restriction")
    assert status_of(colleague, "chart", patient) == 200


def test_a_restricted_records_alert_goes_to_named_staff_and_not_an_unnamed_keyworker(browser, patient, team):
    restrict_to(browser, patient, team.duty_clinician)
    write_note(patient, "Reports suicidal ideation.")
    assert signed_in(team.duty_clinician).get("/").context["alerts"][0].holders == [team.duty_clinician]
    assert "open alert</b>" not in browser.get("/").text


@pytest.mark.parametrize("event", ["overdue", "named clinician left", "transferred"])
def test_an_alert_that_named_staff_do_not_answer_reaches_the_team_sealed(
    browser, clinician, patient, team, other_team, event
):
    restrict_to(browser, patient, clinician)
    write_note(patient, "Reports suicidal ideation.")
    if event == "overdue":
        Alert.objects.update(raised_at=timezone.now() - timedelta(hours=5))
    elif event == "transferred":
        team = other_team
        leave_team(actor=clinician, period=patient.periods.get(), seen_version=1, end=days_ago(0), to=team)
    else:
        User.objects.filter(pk=clinician.pk).update(is_active=False)
    duty, url = signed_in(team.duty_clinician), reverse("sealed_alert", args=[patient.alerts.get().pk])
    for page in (duty.get(reverse(name)).text for name in ("home", "home_news", "alerts")):
        assert url in page
        assert not any(each in page for each in ("OKAFOR", "Reports suicidal", "No open alerts"))
    assert all(
        'Alerts <span class="count">1<' in duty.get(reverse(name)).text for name in ("home", "codebook")
    )
    assert "Acknowledge" in duty.post(url, {"reason": REASON}, follow=True).text


def test_a_crisis_list_says_that_it_has_a_restricted_record_and_not_whose(browser, team):
    restrict_to(browser, had_crisis(team, 20, name="Famous"), team.duty_clinician)
    freeze(team)
    page = browser.get(reverse("crisis_list")).text
    assert ("1 restricted record" in page, "FAMOUS" in page) == (True, False)
    assert "FAMOUS" in signed_in(team.duty_clinician).get(reverse("crisis_list")).text


def test_a_search_has_an_address_that_holds_no_name_and_serves_one_session(browser, clinician, patient, team):
    make_patient(team, family_name="Other")
    for url in ("/", reverse("crisis_caseload", args=[freeze(team).pk])):
        results = browser.post(url, {"q": "Okafor"}).url
        assert "okafor" not in results.lower()
        assert browser.get(results).context["caseload"].patient_ids == [patient.pk]
        assert 'value="Okafor"' not in signed_in(clinician).get(results).text
