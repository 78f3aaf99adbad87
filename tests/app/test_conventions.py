"""Rules that hold for every route, present and future."""

import re
from collections import defaultdict

import pytest
from django.core.management import call_command
from django.http import HttpResponse
from django.test import Client
from django.urls import path, reverse
from rest_framework.throttling import SimpleRateThrottle

from clinic_app.accounts.models import User
from clinic_app.accounts.roles import ROLES, Can
from clinic_app.audit.models import AuditEntry
from clinic_app.exports.tables import TABLES
from clinic_app.records.restriction import restrict
from tests.app.marker import full_record, measure_reader_on
from tests.app.routes import ROUTES, FilledForms, Visitor, is_api, methods_of, numbers_in, url_of, urls_for
from tests.builders import make_patient, make_team, make_user, signed_in, write_note

# With the patient's questionnaire under /q/, whose link is its key.
PUBLIC_ROUTES = {"health", "sign_in", "sign_out", "api_schema", "api_docs"}
PUBLIC_ROUTES |= {"second_step", "single_sign_on", "single_sign_on_return", "session_state"}
# These answer with no patient data.
UNAUDITED_ROUTES = {"reading_progress"}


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


# An administrator who gives a record number is told who that is, and reviews the reasons for emergencies.
SHOW_IDENTITY = {"audit_log", "emergency_reviews", "review_emergency"}
SHOW_IDENTITY |= {each.id for each in ROUTES if "record_id" in each.values[1]}
SHOW_IDENTITY.add("crisis_definition")  # It lists the names of services, and the marker is one.
MARKUP = "<x-mark a='\"'>{{7*7}}"


@pytest.fixture
def unthrottled(monkeypatch):
    monkeypatch.setattr(SimpleRateThrottle, "THROTTLE_RATES", defaultdict(lambda: None))


def asking_for(route, method, ids):
    """The query strings or bodies by which a route might be led to the rows with these ids."""
    named = {name.removesuffix("_id"): value for name, value in ids.items()}
    # Half the word, since a search repeats what was typed.
    named |= {"q": "marke"}
    if method == "get" and is_api(route):
        filters = getattr(getattr(route.callback.cls, "filterset_class", None), "base_filters", ["patient"])
        return [{}, *({name: named[name]} for name in filters if name in named)]
    if method == "post" and route.name in ("export", "export_patient"):
        return [{"table": table, "suffix": "csv"} for table in TABLES]
    if route.name == "api_patients-search":
        return [{"words": "marke"}]
    return [{}, named] if method == "get" or is_api(route) else [named]


@pytest.mark.parametrize("role", [*ROLES, None])
def test_a_marker_patient_never_appears(role, team, other_team, unthrottled):
    """One is another team's, and one is restricted to a colleague."""
    own, sealed = full_record(team, "Ourown"), full_record(team, "Marker", number="Marker-2")
    restrict(actor=sealed.expert, patient=sealed.patient, staff=[team.duty_clinician], seen_version=1)
    user, stranger = role and make_user(role, team), full_record(other_team, "Marker")
    visitor, asked, shown, leaks = Visitor(user), set(), set(), set()
    under_our_patient = stranger.ids | {"patient_id": own.patient.pk}
    for route, parameters in (each.values for each in ROUTES if each.id != "sign_out"):
        is_allowed = route.callback.guard in (user.abilities if user else [])
        for ids in [stranger.ids, sealed.ids, under_our_patient, own.ids][: 4 if is_allowed else 1]:
            for url in urls_for(route, parameters, ids):
                for method in (each for each in methods_of(route) if (url, each) not in asked):
                    asked.add((url, method))
                    for data in asking_for(route, method, stranger.ids)[: None if is_allowed else 1]:
                        response, text = visitor.ask(route, method, url, data)
                        if "ourown" in text.lower():
                            shown.add(route.name)
                        if "marker" in text.lower() and not (is_allowed and route.name in SHOW_IDENTITY):
                            leaks.add(f"{method} {url}")
                        assert "no-store" in response["Cache-Control"], url
                        assert "default-src 'self'" in response["Content-Security-Policy"], url
    assert not leaks
    if role == "expert":
        assert {"sign_queue", "labelled_note", "api_labelling_notes-detail"} <= shown
    if role in ("clinician", "expert"):
        assert {"home", "note", "crisis_list", "export", "api_findings-list", "api_fhir"} <= shown
    else:
        assert shown <= (SHOW_IDENTITY if role == "administrator" else set())


def test_a_test_sets_errors_quote_only_ones_own_patients(team, other_team):
    """Apart from the crawl, because a patient in a test set leaves the labelling queue."""
    own, stranger = full_record(team, "Ourown"), full_record(other_team, "Marker")
    measure_reader_on(own, stranger)
    visitor, routes = (
        Visitor(own.expert),
        [each.values for each in ROUTES if "measurement_id" in each.values[1]],
    )
    text = "".join(visitor.ask(each[0], "get", url_of(*each, **own.ids))[1] for each in routes)
    assert ("Ourown" in text, "marker" in text.lower()) == (True, False)


def test_another_teams_patient_changes_no_number_that_a_clinician_sees(team, other_team, unthrottled):
    own, visitor = full_record(team, "Ourown"), Visitor(team.duty_clinician)
    pages = [
        (route, url)
        for route, parameters in (each.values for each in GUARDED)
        if route.callback.guard in team.duty_clinician.abilities and "get" in methods_of(route)
        for url in urls_for(route, parameters, own.ids)
        if route.name != "replace_authenticator" and "patient_id" not in parameters
    ]
    before = {url: numbers_in(visitor.ask(route, "get", url)[1]) for route, url in pages}
    full_record(other_team, "Marker")
    assert {url: numbers_in(visitor.ask(route, "get", url)[1]) for route, url in pages} == before


def test_markup_in_any_text_field_stays_text():
    team = make_team(MARKUP)
    own = full_record(team, MARKUP)
    user = make_user("clinician", team, is_expert=True, is_researcher=True, is_administrator=True)
    User.objects.update(name=MARKUP)
    browser, ids = signed_in(user), own.ids | {"user_id": own.expert.pk}
    urls = [url for each in PAGES for url in urls_for(*each.values, ids)]
    escaped = set()

    def visit(url, send, *data):
        response = send(url, *data, follow=True)
        if response.streaming or not response["Content-Type"].startswith("text/html"):
            return ""
        assert "<x-mark" not in response.text.lower(), url
        assert not re.search(r"<script(?![^>]*(src=|application/json))|\son[a-z]+=\"", response.text), url
        if "&lt;x-mark" in response.text.partition("<main")[2].partition("</main>")[0].lower():
            escaped.add(url)
        return response.text

    for url in urls:
        # Striking the patient out would empty the pages that follow.
        for action, data in FilledForms(visit(url, browser.get), MARKUP).forms if "error" not in url else []:
            visit(action or url, browser.post, data)
    for url in urls:
        visit(url, browser.get)
    assert len(escaped) > 50


urlpatterns = [path("forgotten/", lambda request: HttpResponse("secret"))]


def test_a_route_that_forgets_its_guard_is_refused(settings, browser):
    settings.ROOT_URLCONF = __name__
    assert browser.get("/forgotten/").status_code == 403


def test_migrations_match_the_models():
    call_command("makemigrations", "--check", "--dry-run")
