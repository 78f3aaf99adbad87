"""Schemathesis against our own schema, briefly. docs/api.md has the command for a long run."""

import pytest
import schemathesis
from django.core.management import call_command
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections
from hypothesis import HealthCheck, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from clinic_app.accounts.tokens import issue_token
from tests.builders import make_user, write_note

CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]


@pytest.fixture
def schema(settings):
    settings.ALLOWED_HOSTS = ["localhost"]
    # As Django's own test client does: closing the connection would end the test's transaction.
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield schemathesis.openapi.from_wsgi("/api/v1/schema", get_wsgi_application())
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


@pytest.fixture
def token(team):
    return issue_token(actor=make_user("clinician", team, is_administrator=True), name="Test", days=1)


@pytest.fixture
def ids(patient):
    visit = patient.visits.create(start="2024-01-05")
    return {
        "patients": patient.pk,
        "visits": visit.pk,
        "diagnoses": patient.diagnoses.create(date="2024-01-05", code="F32.1").pk,
        "notes": write_note(patient, "Reports suicidal ideation. GAF 45.", visit=visit).pk,
    }


def test_no_request_gets_a_500_or_an_undocumented_answer(schema, token, ids):
    def send(case):
        # Real ids, or nearly every request would stop at a 404.
        if "id" in case.path_parameters:
            case.path_parameters["id"] = ids.get(case.path.split("/")[3], 1)
        if isinstance(case.body, dict):
            case.body |= {name: ids[f"{name}s"] for name in ("patient", "note") if name in case.body}
        case.call_and_validate(headers={"Authorization": f"Bearer {token}"}, checks=CHECKS)

    briefly = settings(
        max_examples=5, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
    )
    for operation in schema.get_all_operations():
        briefly(given(operation.ok().as_strategy())(send))()


def test_the_schema_is_valid_openapi_and_describes_every_route(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", file=tmp_path / "schema.yaml")
