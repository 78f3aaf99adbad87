import io

import polars as pl
import pytest

from clinic_app.cohorts.services import grant_rows
from tests.api_client import api_of
from tests.builders import days_ago, make_user, run_jobs


@pytest.fixture(autouse=True)
def own_storage(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path


@pytest.fixture
def researcher(team):
    return make_user("researcher", team)


@pytest.fixture
def api(researcher):
    return api_of(researcher)


@pytest.fixture
def cohort(api):
    return api.post("/api/v1/cohorts", {"name": "Everyone", "criteria": []}).json()["id"]


@pytest.fixture
def analyse(api, cohort):
    """Runs an analysis and gives its result, with each table's rows under the table's name."""

    def run(kind, cohort=cohort, **options):
        asked = api.post("/api/v1/analyses", {"cohort": cohort, "kind": kind, **options})
        assert (asked.status_code, asked.json()["state"]) == (202, "waiting")
        run_jobs()
        result = api.get(f"/api/v1/analyses/{asked.json()['id']}").json()
        return result | {table["name"]: table["rows"] for table in result["tables"]}

    return run


@pytest.fixture
def rows_of(api, researcher, administrator):
    grant_rows(actor=administrator, user=researcher, approval="Ethics 1", until=days_ago(-1))

    def fetch(result):
        content = api.get(f"/api/v1/analyses/{result['id']}/rows.csv").getvalue()
        return pl.read_csv(io.BytesIO(content), try_parse_dates=True)

    return fetch
