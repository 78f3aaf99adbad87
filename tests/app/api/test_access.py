"""Tokens, roles, scope, audit and limits, across the resources."""

import base64
import json

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from rest_framework.throttling import SimpleRateThrottle

from clinic_app.accounts.models import User
from clinic_app.accounts.services import end_access
from clinic_app.accounts.tokens import revoke_token
from clinic_app.analysis.corrections import Concept, Seen, add_finding
from clinic_app.analysis.models import Correction
from clinic_app.audit.models import AuditEntry, Event
from tests.api_client import api_of
from tests.builders import make_patient, make_team, make_user, write_note

LISTS = ["patients", "visits", "diagnoses", "notes", "findings", "corrections"]


def full_record(team, **fields):
    """Returns the patient, and the path of each thing that can be fetched about them."""
    patient = make_patient(team, **fields)
    visit = patient.visits.create(start="2024-01-05", service=patient.family_name)
    diagnosis = patient.diagnoses.create(date="2024-01-05", code="F32.1", description=patient.family_name)
    note = write_note(patient, f"{patient.family_name} attended.", visit=visit)
    about = {"actor": team.duty_clinician, "note": note, "seen": Seen(1, 0)}
    add_finding(**about, words="attended", start=None, concept=Concept("falls"))
    return patient, [
        f"patients/{patient.pk}",
        f"patients/{patient.pk}/fhir",
        f"visits/{visit.pk}",
        f"diagnoses/{diagnosis.pk}",
        f"notes/{note.pk}",
        f"notes/{note.pk}/revisions/1",
        f"corrections/{Correction.objects.latest('pk').pk}",
        f"exports/findings.csv?patient={patient.pk}",
    ]


@pytest.mark.parametrize(
    "end",
    [
        lambda user: user.tokens.update(expires_at=timezone.now()),
        lambda user: revoke_token(actor=user, token=user.tokens.get()),
        lambda user: end_access(User.objects.filter(pk=user.pk)),
    ],
    ids=["expired", "revoked", "deactivated"],
)
def test_a_token_stops_working(api, clinician, end):
    assert api.get("/api/v1/me").json()["username"] == clinician.username
    end(clinician)
    assert api.get("/api/v1/me").status_code == 401


def test_a_browsers_session_is_not_a_token(browser):
    assert browser.get("/api/v1/patients").status_code == 401


def test_roles_decide_what_a_token_may_do(team):
    _, paths = full_record(team)
    for role in ("researcher", "administrator"):
        api = api_of(make_user(role, team))
        assert {api.get(f"/api/v1/{path}").status_code for path in LISTS + paths} == {403}
    expert = api_of(make_user("expert", team))
    assert {expert.get(f"/api/v1/{path}").status_code for path in LISTS + paths} == {200}
    assert {expert.post(f"/api/v1/{path}", {}).status_code for path in LISTS[:4]} == {403}


@pytest.mark.parametrize("synthetic", [False, True])
def test_another_teams_patient_does_not_exist(api, clinician, synthetic):
    theirs = make_team("South", synthetic=synthetic)
    if synthetic:
        clinician.teams.add(theirs)
    stranger, paths = full_record(theirs)
    assert [api.get(f"/api/v1/{path}").json()["results"] for path in LISTS] == [[]] * len(LISTS)
    assert {api.get(f"/api/v1/{path}").status_code for path in paths} == {404}
    note, seen = stranger.notes.get(), {"revision_number": 1, "last_correction": 0}
    correction = seen | {"note": note.pk, "verdict": "added", "code": "falls", "start": 0, "end": 3}
    writes = [
        api.post("/api/v1/notes", {"patient": stranger.pk, "date": "2024-01-05", "text": "Seen."}),
        api.post("/api/v1/visits", {"patient": stranger.pk, "start": "2024-01-05"}),
        api.patch(f"/api/v1/notes/{note.pk}", {"version": 1, "text": "Seen."}),
        api.post(f"/api/v1/patients/{stranger.pk}/error", {"version": 1, "reason": "None"}),
        api.post("/api/v1/corrections", correction),
        api.post(f"/api/v1/corrections/{Correction.objects.get().pk}/dismiss", seen),
    ]
    assert {each.status_code for each in writes} == {404}


def test_every_read_is_audited_and_the_log_holds_no_text(api, clinician, team):
    patient, paths = full_record(team, family_name="Marker")
    logged = AuditEntry.objects.filter(user=clinician, patient_id=patient.pk)
    for done, path in enumerate(LISTS + paths, start=1):
        response = api.get(f"/api/v1/{path}")
        response.getvalue()
        assert (logged.count(), "no-store" in response["Cache-Control"]) == (done, True), path
    assert logged.filter(event=Event.NOTE_VIEWED, detail__note_id=patient.notes.get().pk).count() == 2
    assert "Marker" not in str(list(AuditEntry.objects.values()))


def test_a_lists_queries_do_not_grow_with_its_rows(api, team):
    def queries_after_records(count):
        for _ in range(count):
            full_record(team)
        with CaptureQueriesContext(connection) as queries:
            assert all(api.get(f"/api/v1/{path}").json()["results"] for path in LISTS)
        return len(queries)

    assert queries_after_records(1) == queries_after_records(3)


@pytest.mark.parametrize(
    "query",
    [
        "notes?patinet=1",
        "notes?patient=",
        "notes?patient=1&patient=2",
        "notes?patient=1.5",
        "notes?read=maybe",
        "notes?since=03/04/2024",
        "notes?recorded_since=9999-12-31T23:59:59-14:00",
        "findings?code=sad",
        f"patients?cursor={base64.b64encode(b'p=x').decode()}",
        "exports/scores.csv?patinet=1",
        "exports/scores.csv?patient=",
    ],
)
def test_a_filter_that_is_not_understood_is_refused_and_not_ignored(api, query):
    response = api.get(f"/api/v1/{query}")
    assert (response.status_code, list(response.json())) == (400, [query.split("?")[1].split("=")[0]])


@pytest.mark.parametrize(
    ("body", "status"),
    [("{", 400), ("[]", 400), ("[" * 100_000, 400), ('{"sex": "\\ud800"}', 400), (" " * (2**24 + 1), 413)],
    ids=["broken", "list", "deep", "surrogate", "huge"],
)
def test_a_malformed_body_is_refused(api, body, status):
    assert api.post("/api/v1/patients", body, content_type="application/json").status_code == status


def test_each_user_has_a_rate_limit_and_a_lower_one_for_exports(api, team, monkeypatch):
    monkeypatch.setattr(SimpleRateThrottle, "THROTTLE_RATES", {"user": "3/min", "export": "1/min"})
    paths = ["exports/scores.csv", "exports/scores.csv", "me", "me"]
    answers = [api.get(f"/api/v1/{path}") for path in paths]
    assert [each.status_code for each in answers] == [200, 429, 200, 429]
    assert 0 < int(answers[-1]["Retry-After"]) <= 60
    assert api_of(make_user("clinician", team)).get("/api/v1/me").status_code == 200


def test_an_export_is_sent_whatever_type_the_caller_accepts(api, patient, other_team):
    assert api.get("/api/v1/exports/scores.csv", HTTP_ACCEPT="text/csv").status_code == 200
    bundle = api.get(f"/api/v1/patients/{patient.pk}/fhir", HTTP_ACCEPT="application/fhir+json")
    assert json.loads(bundle.getvalue())["resourceType"] == "Bundle"
    assert "note_vectors" in api.get("/api/v1/exports/vectors.csv").json()["detail"]
    assert api.get(f"/api/v1/exports/scores.csv?team={other_team.pk}").status_code == 422


def test_the_schema_and_its_browser_need_no_token():
    assert "/api/v1/notes/{id}" in Client().get("/api/v1/schema").json()["paths"]
    assert Client().get("/api/v1/").status_code == 200
