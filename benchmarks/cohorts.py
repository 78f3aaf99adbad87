"""Times cohort counts and analyses in the clinic that `benchmarks.pages` built.

    python -m benchmarks.cohorts

Counts go through the API. An analysis is timed from its request to its stored result, with the job run in
this process. `cpu_s` adds the time of Postgres, if it is on this machine.
"""

import argparse
import json
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from django.db import connection

from benchmarks.timing import cpu_seconds_with_postgres, timed
from clinic_app.config.cli import set_up_django

DEPRESSION = {"about": "diagnosis", "ready_set": "major_depression"}
LAST_YEAR = {"last_days": 365}
COUNTS: dict[str, list[dict[str, Any]]] = {
    "everyone": [],
    "diagnosis": [DEPRESSION],
    "age_and_sex": [{"about": "age", "minimum": 18, "maximum": 65}, {"about": "sex", "sex": "female"}],
    "medication": [{"about": "medication", "names": ["sertraline", "lithium"]}],
    "admissions": [{"about": "admissions", "minimum": 1}],
    "cgi_s": [{"about": "cgi_s", "minimum": 4}],
    "gaf": [{"about": "gaf", "maximum": 80}],
    "factor": [{"about": "factor", "factors": ["mood.depressed"]}],
    "factor_last_year": [{"about": "factor", "factors": ["mood.depressed"]} | LAST_YEAR],
    "commonest_factor": [{"about": "factor", "factors": ["suicidal.denied"]}],
    "commonest_factor_last_year": [{"about": "factor", "factors": ["suicidal.denied"]} | LAST_YEAR],
    "suicidality": [{"about": "suicidality", "minimum": 1}],
    "suicidality_denied": [{"about": "suicidality", "maximum": 0}],
    "syndrome": [{"about": "syndrome", "syndrome": "falls", "found": "either"}],
    "seven_criteria": [
        {"about": "care"},
        DEPRESSION,
        {"about": "age", "minimum": 18, "maximum": 75},
        {"about": "medication", "names": ["lithium"], "exclude": True},
        {"about": "factor", "factors": ["mood.depressed"]} | LAST_YEAR,
        {"about": "cgi_s", "minimum": 4} | LAST_YEAR,
        {"about": "suicidality", "minimum": 3, "exclude": True},
    ],
}
ANALYSES = {
    "description": {"kind": "description"},
    "admission": {"kind": "admission"},
    "admission_depression_score": {"kind": "admission", "measure": "depression"},
    "phenotypes": {"kind": "phenotypes"},
    "profile": {"kind": "profile"},
    "syndromes": {"kind": "syndromes"},
}


def reported(name: str, work: Callable[[], object]) -> dict[str, object]:
    outcomes = []
    figures = timed(lambda: outcomes.append(work()), cpu_seconds_with_postgres)
    print(name, figures, *outcomes, file=sys.stderr)
    return {**figures, "outcome": outcomes[0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "only", nargs="*", help="The names of the counts and analyses to time. Otherwise all."
    )
    only = parser.parse_args().only
    set_up_django()
    from rest_framework.test import APIClient

    from benchmarks.large_clinic import run_jobs
    from clinic_app.accounts.models import User
    from clinic_app.cohorts.models import Cohort
    from clinic_app.jobs.models import Lane
    from clinic_app.records.models import Note, Patient

    if not (researcher := User.objects.filter(username="demo-researcher").first()):
        sys.exit("Build the clinic first, with `python -m benchmarks.pages --patients N`.")
    if connection.vendor == "postgresql":
        connection.cursor().execute("SET max_parallel_workers_per_gather = 0")
    api = APIClient(headers={"host": "127.0.0.1"})
    api.force_authenticate(researcher)
    everyone, _ = Cohort.objects.get_or_create(owner=researcher, name="Benchmark")

    def count(criteria: list[dict[str, Any]]) -> object:
        return api.post("/api/v1/cohorts/count", {"criteria": criteria}, format="json").json()["patients"]

    def analyse(options: dict[str, str]) -> object:
        asked = api.post("/api/v1/analyses", {"cohort": everyone.pk, **options}, format="json").json()
        run_jobs(Lane.LONG)
        return api.get(f"/api/v1/analyses/{asked['id']}").json()["summary"]

    count([])  # The first request loads the routes.
    work = {name: partial(count, each) for name, each in COUNTS.items()}
    work |= {name: partial(analyse, each) for name, each in ANALYSES.items()}
    figures = {name: reported(name, each) for name, each in work.items() if name in (only or work)}
    everyone.delete()
    print(
        json.dumps({"patients": Patient.objects.count(), "notes": Note.objects.count(), "timings": figures})
    )


if __name__ == "__main__":
    main()
