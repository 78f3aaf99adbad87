import pytest

from clinic_app.jobs import registry
from tests.builders import make_patient, make_team, make_user, signed_in


@pytest.fixture(autouse=True)
def database(db):
    """Every test in this folder may use the database."""


@pytest.fixture
def team():
    return make_team("North")


@pytest.fixture
def other_team():
    return make_team("South")


@pytest.fixture
def clinician(team):
    return make_user("clinician", team)


@pytest.fixture
def administrator():
    return make_user("administrator")


@pytest.fixture
def patient(team, clinician):
    return make_patient(team, keyworker=clinician, family_name="Okafor", given_name="Zoë")


@pytest.fixture
def browser(clinician):
    return signed_in(clinician)


@pytest.fixture
def console(administrator):
    return signed_in(administrator)


@pytest.fixture
def expert(team):
    return make_user("expert", team)


@pytest.fixture
def batches(monkeypatch):
    seen = []
    monkeypatch.setitem(registry.handlers, "probe", seen.append)
    return seen
