"""Rules that hold for every route, present and future."""

import re
import uuid

import pytest
from django.core.management import call_command
from django.http import HttpResponse
from django.test import Client
from django.urls import URLResolver, get_resolver, path, reverse

from clinic_app.accounts.roles import ROLES, Can
from clinic_app.audit.models import AuditEntry
from tests.builders import make_patient, make_user, signed_in, write_note

# With the patient's questionnaire under /q/, whose link is its key.
PUBLIC_ROUTES = {"health", "sign_in", "sign_out", "api_schema", "api_docs"}
PUBLIC_ROUTES |= {"second_step", "single_sign_on", "single_sign_on_return", "session_state"}
# These answer with no patient data.
UNAUDITED_ROUTES = {"reading_progress"}


def all_routes(resolver=None, inherited=()):
    for entry in (resolver or get_resolver()).url_patterns:
        parameters = {**dict(inherited), **entry.pattern.converters}
        if isinstance(entry, URLResolver):
            yield from all_routes(entry, parameters)
        else:
            yield pytest.param(entry, parameters, id=entry.name)


def url_of(route, parameters, **known):
    made_up = {"IntConverter": 1, "UUIDConverter": uuid.uuid4()}
    values = {
        name: known.get(name, made_up.get(type(each).__name__, "x")) for name, each in parameters.items()
    }
    return reverse(route.name, kwargs=values)


ROUTES = list(all_routes())
GUARDED = [each for each in ROUTES if each.id not in PUBLIC_ROUTES and url_of(*each.values)[:3] != "/q/"]
PAGES = [each for each in GUARDED if not url_of(*each.values).startswith("/api/")]
PATIENT_PAGES = [each for each in PAGES if "patient_id" in each.values[1]]


@pytest.mark.parametrize(("route", "parameters"), GUARDED)
def test_nobody_is_turned_away(route, parameters):
    assert isinstance(route.callback.guard, Can)
    for send in (Client().get, Client().post):
        response = send(url_of(route, parameters))
        assert response.status_code == 401 or response.url.startswith(reverse("sign_in"))


@pytest.mark.parametrize(("route", "parameters"), PAGES)
def test_a_role_without_the_ability_is_refused(route, parameters, team):
    for role, abilities in ROLES.items():
        client = signed_in(make_user(role, team))
        status = client.post(url_of(route, parameters)).status_code
        assert (status == 403) == (route.callback.guard not in abilities | {Can.USE_ACCOUNT})


@pytest.mark.parametrize(("route", "parameters"), PATIENT_PAGES)
def test_another_teams_patient_does_not_exist(route, parameters, browser, other_team):
    stranger = make_patient(other_team, family_name="Marker")
    note = write_note(stranger, "Marker text.", read=False)
    url = url_of(route, parameters, patient_id=stranger.pk, note_id=note.pk)
    for response in (browser.get(url), browser.post(url)):
        assert response.status_code in (404, 405)
        assert b"marker" not in response.content.lower()


@pytest.mark.parametrize(
    ("route", "parameters"), [each for each in PATIENT_PAGES if "note_id" in each.values[1]]
)
def test_a_note_is_not_reachable_under_another_patient(route, parameters, browser, patient, team):
    note = write_note(make_patient(team), "Someone else's note.", read=False)
    assert browser.post(url_of(route, parameters, patient_id=patient.pk, note_id=note.pk)).status_code == 404


@pytest.mark.parametrize(
    ("route", "parameters"), [each for each in PATIENT_PAGES if each.id not in UNAUDITED_ROUTES]
)
def test_a_patient_page_is_audited_and_headed_by_the_patient(route, parameters, browser, clinician, patient):
    known = {
        "note_id": write_note(patient, "Reports suicidal ideation.").pk,
        "alert_id": patient.alerts.get().pk,
        "period_id": patient.periods.get().pk,
        "visit_id": patient.visits.create(start="2024-01-05").pk,
        "diagnosis_id": patient.diagnoses.create(date="2024-01-05", code="F32.1").pk,
    }
    response = browser.get(url_of(route, parameters, patient_id=patient.pk, **known))
    if response.status_code == 405 or (
        response.status_code == 404 and parameters.keys() - {"patient_id", *known}
    ):
        return
    assert response.status_code == 200
    assert AuditEntry.objects.filter(user=clinician, patient_id=patient.pk).exists()
    assert "no-store" in response["Cache-Control"]
    if response["Content-Type"].startswith("text/html"):
        assert all(each in response.text for each in ("OKAFOR, Zoë", patient.number, "17 May 1970"))
        assert "OKAFOR" not in re.search("<title>(.*)</title>", response.text)[1]


urlpatterns = [path("forgotten/", lambda request: HttpResponse("secret"))]


def test_a_route_that_forgets_its_guard_is_refused(settings, browser):
    settings.ROOT_URLCONF = __name__
    assert browser.get("/forgotten/").status_code == 403


def test_migrations_match_the_models():
    call_command("makemigrations", "--check", "--dry-run")
