"""Signing in, and the console."""

import pytest
from django.urls import reverse

from clinic_app.accounts.models import User
from clinic_app.accounts.selectors import MAX_FAILED_SIGN_INS
from clinic_app.accounts.services import first_administrator, issue_temporary_password
from clinic_app.accounts.tokens import holder_of, issue_token
from clinic_app.alerts.models import Action
from clinic_app.alerts.services import add_action
from clinic_app.audit.models import AuditEntry, Event
from tests.app.security.signing_in import sign_in
from tests.builders import PASSWORD, days_ago, make_team, make_user, signed_in, write_note


def test_signing_in_ignores_the_names_case_and_is_audited(clinician):
    assert sign_in(clinician.username.upper(), PASSWORD)[0].get("/").status_code == 200
    assert AuditEntry.objects.filter(user=clinician, event=Event.SIGNED_IN).exists()


def test_guessing_locks_the_account_for_a_while(clinician):
    for _ in range(MAX_FAILED_SIGN_INS):
        sign_in(clinician.username, "wrong")
    assert "Too many failed attempts" in sign_in(clinician.username, PASSWORD)[1].text
    client, _ = sign_in(clinician.username, issue_temporary_password(actor=None, user=clinician))
    assert client.get("/").url == reverse("change_password")


@pytest.mark.parametrize("username", ["a\0b", "", "nobody"])
def test_a_strange_username_is_just_wrong(username):
    assert sign_in(username, "x")[1].context["form"].errors


@pytest.mark.parametrize(("role", "landing"), [("researcher", "cohorts"), ("administrator", "console")])
def test_roles_without_charts_see_no_patient(patient, team, role, landing):
    assert signed_in(make_user(role, team)).get("/").url == reverse(landing)


def test_a_new_user_must_replace_the_temporary_password(console, team):
    form = {
        "seen_version": 1,
        "username": "New.Nurse",
        "name": "New nurse",
        "is_clinician": "on",
        "teams": [team.pk],
    }
    temporary = console.post(reverse("add_user"), form).context["password"]
    client, _ = sign_in("new.nurse", temporary)
    assert client.get("/").url == reverse("change_password")
    client.post(
        reverse("change_password"),
        {"old_password": temporary, "new_password1": PASSWORD, "new_password2": PASSWORD},
    )
    assert client.get("/").status_code == 200
    assert console.post(reverse("add_user"), form).status_code == 422


def test_deactivation_ends_sessions_and_tokens_for_good_and_hands_on_work(
    console, browser, clinician, patient, team
):
    token, successor = issue_token(actor=clinician, name="feed", days=9), team.duty_clinician
    write_note(patient, "Reports suicidal ideation.")
    add_action(
        actor=clinician, action=Action(patient=patient, description="Ring", owner=clinician, due=days_ago(0))
    )
    url = reverse("deactivate_user", args=[clinician.pk])
    assert console.post(url).status_code == 422

    console.post(url, {f"team_{team.pk}": successor.pk})
    assert patient.periods.get().keyworker == patient.actions.get().owner == successor
    assert signed_in(successor).get("/").context["alerts"][0].holders == [successor]
    assert sign_in(clinician.username, PASSWORD)[1].status_code == 200

    console.post(reverse("reactivate_user", args=[clinician.pk]))
    assert browser.get("/").url.startswith(reverse("sign_in"))
    assert holder_of(token) is None


def test_the_duty_role_is_handed_on(console, clinician, team):
    console.post(reverse("deactivate_user", args=[team.duty_clinician_id]), {f"team_{team.pk}": clinician.pk})
    team.refresh_from_db()
    assert team.duty_clinician == clinician


def test_a_teams_last_clinician_can_still_be_locked_out(console, team):
    console.post(reverse("deactivate_user", args=[team.duty_clinician_id]))
    assert not team.members.get().is_active
    assert "None: add a clinician" in console.get(reverse("teams")).text


def test_a_keyworker_cannot_be_moved_away_from_open_work(console, clinician, patient):
    form = {"seen_version": 1, "username": clinician.username, "name": clinician.name, "is_clinician": "on"}
    assert "has open work in North" in console.post(reverse("edit_user", args=[clinician.pk]), form).text
    assert clinician.teams.exists()


def test_an_administrator_cannot_lock_themselves_out(console, administrator):
    assert console.post(reverse("deactivate_user", args=[administrator.pk])).status_code == 422
    form = {"seen_version": 1, "username": administrator.username, "name": "A", "is_expert": "on"}
    assert console.post(reverse("edit_user", args=[administrator.pk]), form).status_code == 422


def test_team_names_are_unique_whatever_their_case(console, team):
    assert "already a team" in console.post(reverse("add_team"), {"seen_version": 1, "name": "NORTH"}).text


def test_the_demos_administrator_reaches_nothing_real(patient, clinician, team):
    make_team("Demo", synthetic=True)
    demo = signed_in(make_user("administrator", synthetic=True))
    assert demo.post(reverse("reset_password", args=[clinician.pk])).status_code == 404
    for name in ("console", "teams", "audit_log", "add_user"):
        page = demo.get(reverse(name)).text
        assert "Synthetic demo clinic" in page
        assert not any(each in page for each in (team.name, clinician.name, patient.number))


def test_a_first_administrator_is_offered_only_until_one_has_a_password():
    (user, first), (again, second) = first_administrator(), first_administrator()
    assert (user == again, first == second) == (True, False)
    User.objects.update(must_change_password=False)
    assert first_administrator() is None
