"""Measures the CPU time of access control, the audit log, merging and erasure.

    python -m benchmarks.security --patients 100000 --entries 200000

It fills an empty Postgres database with one team of patients who have no notes, one in a
hundred of them restricted, and with a duplicate who has many.
"""

import argparse
import json
import statistics
import sys
from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from typing import Any

from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.utils import timezone

from benchmarks.timing import cpu_seconds_with_postgres, timed
from clinic_app.config.cli import set_up_django

NOTES = 200


def seconds(work: Callable[[], object]) -> float:
    return timed(work, cpu_seconds_with_postgres)["cpu_s"]


def median_ms(client: Client, url: str) -> int:
    return round(1000 * statistics.median(seconds(partial(client.get, url)) for _ in range(5)))


def build(patients: int, entries: int) -> tuple[Any, list[int]]:
    from clinic_app.accounts.models import Team, User
    from clinic_app.audit.models import AuditEntry, Event
    from clinic_app.records.bulk import insert_values
    from clinic_app.records.models import Patient, TeamPeriod

    team = Team.objects.create(name="Everyone")
    user = User.objects.create(username="timer", name="Timer", is_clinician=True, is_administrator=True)
    user.teams.add(team)
    insert_values(Patient, [{"number": str(n), "search_key": f"name{n % 5000} {n}"} for n in range(patients)])
    ids = list(Patient.objects.order_by("pk").values_list("pk", flat=True))
    periods = [{"patient_id": pk, "team_id": team.pk, "start": date(2020, 1, 1)} for pk in ids]
    insert_values(TeamPeriod, periods)
    readers = [user, *(User.objects.create(username=f"reader{n}", name=f"Reader {n}") for n in range(49))]
    read = {"event": Event.CHART_VIEWED.value, "synthetic": False}
    for first in range(0, entries, 100_000):
        numbers = range(first, min(first + 100_000, entries))
        rows = [read | {"user_id": readers[n % 50].pk, "patient_id": ids[n % patients]} for n in numbers]
        insert_values(AuditEntry, rows)
    return user, ids


def time_pages(user: Any, ids: list[int]) -> dict[str, Any]:
    from clinic_app.records.models import Patient

    client = Client(headers={"host": "127.0.0.1"})
    client.force_login(user)
    lists = {"home": "/", "search": "/?q=name4321", "chart": f"/patients/{ids[1]}/"}
    timings = {}
    for state, restricted in (("none_restricted", []), ("one_in_100_restricted", ids[99::100])):
        Patient.objects.filter(pk__in=restricted).update(restricted=True)
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")
            cursor.execute("SET max_parallel_workers_per_gather = 0")  # Their time would go uncounted.
        timings[state] = {name: median_ms(client, url) for name, url in lists.items()}
    trails = {"who_saw_patient": f"patient={ids[1]}", "what_user_saw": f"user={user.pk}"}
    return timings | {name: median_ms(client, f"/console/audit/?{query}") for name, query in trails.items()}


def time_record(user: Any, ids: list[int]) -> dict[str, float]:
    from benchmarks.large_clinic import run_jobs
    from clinic_app.console.records import erasing, merging, parting
    from clinic_app.jobs.models import Lane
    from clinic_app.records.models import Note, Patient
    from clinic_app.records.notes import add_notes

    survivor, duplicate = Patient.objects.filter(pk__in=ids[:2]).order_by("pk")
    days = [timezone.localdate() - timedelta(n) for n in range(NOTES)]
    text = "Mood is low. Sleep is poor. Denies suicidal ideation."
    add_notes(actor=None, drafts=[(Note(patient=duplicate, date=day), text) for day in days])
    run_jobs(Lane.NOTES)
    timings = {"merge": seconds(partial(merging.merge, actor=user, survivor=survivor, duplicate=duplicate))}
    duplicate.refresh_from_db()
    timings["unmerge"] = seconds(partial(parting.unmerge, actor=user, duplicate=duplicate))
    erasure = erasing.request_erasure(actor=user, patient=duplicate, ground="request")
    return timings | {"erase": seconds(partial(erasing.erase, erasure))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--patients", type=int, default=100_000)
    parser.add_argument("--entries", type=int, default=200_000)
    options = parser.parse_args()
    set_up_django()
    from clinic_app.accounts.models import User
    from clinic_app.audit.seals import seal_log
    from clinic_app.audit.verifying import verify

    call_command("migrate", verbosity=0)
    if connection.vendor != "postgresql" or User.objects.exists():
        sys.exit("DATABASE_URL must name an empty Postgres database.")
    user, ids = build(options.patients, options.entries)
    log = {"seal": seconds(seal_log), "verify": seconds(verify)}
    print(json.dumps({"median_ms": time_pages(user, ids), "seconds": log | time_record(user, ids)}))


if __name__ == "__main__":
    main()
