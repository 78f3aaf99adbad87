"""Times exports and the API in the synthetic clinic that `benchmarks.pages` built.

    python -m benchmarks.pages --patients 100000
    python -m benchmarks.exporting --days 30

Requests pass through all of Django, without a network or rate limits, as a clinician who is in every team.
Each export runs in a process of its own, so that its peak memory is its own.
"""

import argparse
import json
import multiprocessing
import random
import resource
import sys
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db import connection
from django.test import Client, override_settings
from django.urls import reverse
from django.utils import timezone

from benchmarks.pages import p95_ms
from clinic_app.config.cli import set_up_django

NO_RATE_LIMITS = {"default": {"BACKEND": "django.core.cache.backends.dummy.DummyCache"}}


def addresses(patients: list[int], notes: list[int]) -> dict[str, Callable[[], str]]:
    pick = random.Random(0).choice
    return {
        "patients": lambda: "/api/v1/patients",
        "visits": lambda: "/api/v1/visits",
        "notes": lambda: "/api/v1/notes",
        "findings": lambda: "/api/v1/findings",
        "findings_by_code": lambda: "/api/v1/findings?code=suicidal.plan",
        "notes_of_a_patient": lambda: f"/api/v1/notes?patient={pick(patients)}",
        "findings_of_a_patient": lambda: f"/api/v1/findings?patient={pick(patients)}",
        "note": lambda: f"/api/v1/notes/{pick(notes)}",
        "summary_page": lambda: reverse("patient_summary", args=[pick(patients)]),
        "summary_page_of_2000_notes": lambda: reverse("patient_summary", args=patients[:1]),
    }


def download(client: Client, url: str) -> dict[str, float]:
    started, cpu, first_byte, size = time.perf_counter(), time.process_time(), 0.0, 0
    response: Any = client.get(url)
    if response.status_code != 200:
        return {"status": response.status_code}
    for piece in response.streaming_content:
        first_byte = first_byte or time.perf_counter() - started
        size += len(piece)
    measured = {
        "first_byte_s": first_byte,
        "wall_s": time.perf_counter() - started,
        "cpu_s": time.process_time() - cpu,
        "megabytes": size / 1e6,
        "peak_memory_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }
    return {name: round(value, 2) for name, value in measured.items()}


def download_alone(client: Client, url: str) -> dict[str, float]:
    connection.close()
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()
    process = context.Process(target=lambda: results.put(download(client, url)))
    process.start()
    process.join()
    if process.exitcode:
        sys.exit(f"{url} failed.")
    return results.get()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--days", type=int, default=30, help="Export this many days, up to today.")
    parser.add_argument("--tables", nargs="*", default=["note_vectors", "findings"])
    options = parser.parse_args()
    set_up_django()
    from clinic_app.accounts.models import User
    from clinic_app.accounts.tokens import issue_token
    from clinic_app.exports.formats import FORMATS
    from clinic_app.exports.selection import Selection
    from clinic_app.exports.tables import TABLES

    user = User.objects.get(username="demo-clinician", synthetic=True)
    token = issue_token(actor=user, name="Benchmark", days=1)
    client = Client(headers={"host": "127.0.0.1", "authorization": f"Bearer {token}"})
    client.force_login(user)
    selection = Selection(user, since=timezone.localdate() - timedelta(options.days))
    with_notes = selection.patients().exclude(latest_note=None).order_by("pk")
    patients, notes = map(list, zip(*with_notes.values_list("pk", "latest_note"), strict=True))

    with override_settings(CACHES=NO_RATE_LIMITS):
        exports: dict[str, Any] = {
            name: {"rows": sum(each.count() for each in TABLES[name].counted(selection.scope()))}
            | {
                suffix: download_alone(client, f"/api/v1/exports/{name}.{suffix}?since={selection.since}")
                for suffix in FORMATS
            }
            for name in options.tables
        }
        exports["fhir_of_2000_notes"] = download_alone(client, reverse("api_fhir", args=patients[:1]))
        timings = {name: p95_ms(client, address) for name, address in addresses(patients, notes).items()}
    print(json.dumps({"patients": selection.patients().count(), "exports": exports, "p95_ms": timings}))


if __name__ == "__main__":
    main()
