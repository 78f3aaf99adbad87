"""A patient's time with teams, and what follows the patient."""

import pytest
from django.urls import reverse

from clinic_app.alerts.models import Action
from clinic_app.alerts.services import add_action
from clinic_app.core.errors import Refusal
from clinic_app.records import care
from clinic_app.records.selectors import patients_visible_to
from tests.builders import days_ago, make_team, make_user, signed_in, write_note


def leave(client, patient, how, **fields):
    period = patient.periods.filter(end=None).earliest("pk")
    form = {"seen_version": period.version, "end": days_ago(1)} | fields
    return client.post(reverse(how, args=[patient.pk, period.pk]), form)


def work_of(user):
    context = signed_in(user).get("/").context
    return [card.holders for card in context["alerts"]], [card.holders for card in context["actions"]]


def test_a_transfer_takes_access_alerts_and_actions_along(browser, patient, clinician, other_team):
    write_note(patient, "Reports suicidal ideation.")
    add_action(
        actor=clinician, action=Action(patient=patient, description="Ring", owner=clinician, due=days_ago(0))
    )
    assert work_of(clinician) == ([[clinician]], [[clinician]])

    assert leave(browser, patient, "transfer", to=other_team.pk).url == "/"
    duty = other_team.duty_clinician
    assert work_of(clinician) == ([], [])
    assert work_of(duty) == ([[duty]], [[duty]])
    assert browser.get(reverse("chart", args=[patient.pk])).status_code == 404


def test_two_teams_can_share_a_patient_until_one_discharges(browser, patient, clinician, other_team):
    browser.post(reverse("join_team", args=[patient.pk]), {"team": other_team.pk, "start": days_ago(5)})
    assert all(patient in patients_visible_to(user) for user in (clinician, other_team.duty_clinician))
    leave(browser, patient, "discharge")
    assert patient not in patients_visible_to(clinician)


def test_a_backdated_discharge_gives_nothing_back_to_a_team_that_left(
    browser, patient, clinician, other_team
):
    care.join_team(actor=clinician, patient=patient, team=other_team, start=days_ago(50))
    leave(browser, patient, "discharge", end=days_ago(2))
    leave(signed_in(other_team.duty_clinician), patient, "discharge", end=days_ago(3))
    assert patient.periods.get(responsible=True).team == other_team


def test_a_team_cannot_end_another_teams_care(browser, patient, clinician, other_team):
    care.join_team(actor=clinician, patient=patient, team=other_team, start=days_ago(5))
    theirs = patient.periods.get(team=other_team)
    assert browser.get(reverse("discharge", args=[patient.pk, theirs.pk])).status_code == 404


def test_a_discharged_patient_leaves_the_caseload_but_a_disclosure_still_reaches_the_team(
    browser, patient, clinician, team
):
    leave(browser, patient, "discharge")
    write_note(patient, "Reports suicidal ideation.")
    assert browser.get("/").context["caseload"].lines == []
    assert len(browser.get("/", {"q": "okafor"}).context["caseload"].lines) == 1
    assert work_of(clinician)[0] == [[team.duty_clinician]]


def test_a_returning_patient_needs_both_identifiers_and_no_current_team(browser, patient, other_team):
    receiving = signed_in(other_team.duty_clinician)
    form = {
        "number": patient.number.lower(),
        "birth_date": patient.birth_date,
        "team": other_team.pk,
        "start": days_ago(0),
    }
    url = reverse("returning_patient")
    assert receiving.post(url, form).status_code == 422
    leave(browser, patient, "discharge")
    assert receiving.post(url, form | {"birth_date": "1970-05-18"}).status_code == 422
    assert receiving.post(url, form).url == reverse("chart", args=[patient.pk])
    assert patient.periods.get(responsible=True).team == other_team


def test_periods_with_one_team_never_overlap(browser, patient, clinician, team):
    leave(browser, patient, "discharge", end=days_ago(10))
    with pytest.raises(Refusal, match="already with North"):
        care.join_team(actor=clinician, patient=patient, team=team, start=days_ago(20))
    care.join_team(actor=clinician, patient=patient, team=team, start=days_ago(10))
    assert "joined North on" in leave(browser, patient, "discharge", end=days_ago(11)).text


def test_a_transfer_to_a_team_with_no_clinician_is_refused(browser, patient, other_team):
    other_team.members.update(is_active=False)
    assert "no clinician" in leave(browser, patient, "transfer", to=other_team.pk).text
    assert patient.periods.get().end is None


def test_the_dead_are_not_listed_for_outreach_and_a_mistaken_death_can_be_taken_back(
    browser, patient, clinician
):
    write_note(patient, "Reports suicidal ideation.")
    url = reverse("edit_patient", args=[patient.pk])
    form = {"number": patient.number, "family_name": "Okafor", "birth_date": patient.birth_date}
    browser.post(url, form | {"seen_version": 1, "death_date": days_ago(0)})
    assert patient.periods.get().ending == "death"
    assert work_of(clinician)[0] == []
    browser.post(url, form | {"seen_version": 2})
    assert patient.periods.get().end is None
    assert work_of(clinician)[0] == [[clinician]]


def test_synthetic_and_real_records_never_mix(patient, clinician, team):
    demo_team = make_team("Demo", synthetic=True)
    with pytest.raises(Refusal, match="kept apart"):
        care.join_team(actor=clinician, patient=patient, team=demo_team, start=days_ago(0))
    assert not patients_visible_to(make_user("clinician", team, synthetic=True)).exists()
