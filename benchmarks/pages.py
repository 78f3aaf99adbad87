"""Times the clinical pages in a large synthetic clinic.

    python -m benchmarks.pages --patients 100000

It builds the clinic in the configured database, which must be empty; on Postgres it needs a superuser.
Requests pass through all of Django, without a network, as a clinician or an expert in every team.
"""

import argparse
import gc
import json
import random
import secrets
import statistics
import sys
import time
from collections.abc import Callable

from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.urls import reverse

from clinic_app.config.cli import set_up_django

REQUESTS = 60
LONG_RECORD_NOTES = 2000


def addresses() -> dict[str, Callable[[], str]]:
    """For each page, a source of addresses that differ from one request to the next."""
    from clinic_app.accounts.models import User
    from clinic_app.records.models import Patient
    from clinic_app.records.selectors import patients_visible_to

    chance = random.Random(0)
    visible = patients_visible_to(User.objects.get(username="demo-clinician")).exclude(latest_note=None)
    rows = list(visible.values_list("pk", "latest_note", "family_name"))
    longest = Patient.objects.earliest("pk")
    sorts = ["-suicidality", "-note", "born", "number"]
    return {
        "home": lambda: "/",
        "home_sorted": lambda: f"/?sort={chance.choice(sorts)}",
        "search": lambda: f"/?q={chance.choice(rows)[2]}",
        "chart": lambda: reverse("chart", args=chance.choice(rows)[:1]),
        "chart_of_2000_notes": lambda: reverse("chart", args=[longest.pk]),
        "record": lambda: reverse("record", args=chance.choice(rows)[:1]),
        "note": lambda: reverse("note", args=chance.choice(rows)[:2]),
        "crisis_list": lambda: reverse("crisis_list"),
    }


def labelling_addresses() -> dict[str, Callable[[], str]]:
    """An expert's pages, once the signs of a real clinic's default sample have been gathered."""
    from benchmarks.large_clinic import run_jobs
    from clinic_app.annotation.coverage import coverage_of
    from clinic_app.annotation.models import Item, Survey
    from clinic_app.annotation.signs import keep_signs_fresh
    from clinic_app.jobs.models import Lane

    Survey.objects.update(notes_wanted=Survey().notes_wanted, finished_at=None)
    keep_signs_fresh(synthetic=True)
    run_jobs(Lane.LONG)
    chance, items = random.Random(0), list(Item.objects.values_list("pk", flat=True))
    categories = ["", *(each.category for each in coverage_of(synthetic=True)[1:])]
    return {
        "labelling_queue": lambda: reverse("sign_queue", query={"category": chance.choice(categories)}),
        "labelling_coverage": lambda: reverse("sign_coverage"),
        "labelling_note": lambda: reverse("labelled_note", args=[chance.choice(items)]),
    }


def p95_ms(client: Client, address: Callable[[], str]) -> float:
    gc.freeze()  # As the server does once it has loaded.
    times = []
    for _ in range(REQUESTS + 1):
        url, started = address(), time.perf_counter()
        response = client.get(url, follow=True)
        times.append(time.perf_counter() - started)
        if response.status_code != 200:
            sys.exit(f"{url} answered {response.status_code}.")
    return round(1000 * statistics.quantiles(times[1:], n=20)[-1], 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--patients", type=int, required=True)
    parser.add_argument("--reuse", action="store_true", help="Time the clinic that an earlier run built.")
    options = parser.parse_args()
    set_up_django()
    from benchmarks import large_clinic
    from clinic_app.accounts.models import User
    from clinic_app.records.models import Note, Patient

    call_command("migrate", verbosity=0)
    if Patient.objects.filter(synthetic=False).exists() or Patient.objects.exists() != options.reuse:
        sys.exit("The database must be empty or, with --reuse, hold an earlier run's clinic.")
    if not options.reuse:
        print("Building the clinic...", file=sys.stderr)
        large_clinic.build(options.patients, secrets.token_urlsafe())
        large_clinic.add_long_record(Patient.objects.earliest("pk"), LONG_RECORD_NOTES)
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE" if connection.vendor == "postgresql" else "ANALYZE")
    large_clinic.freeze_crisis_lists()
    client = Client(headers={"host": "127.0.0.1"})
    client.force_login(User.objects.get(username="demo-clinician"))
    timings = {name: p95_ms(client, address) for name, address in addresses().items()}
    client.force_login(User.objects.get(username="demo-expert"))
    timings |= {name: p95_ms(client, address) for name, address in labelling_addresses().items()}
    print(json.dumps({"patients": Patient.objects.count(), "notes": Note.objects.count(), "p95_ms": timings}))


if __name__ == "__main__":
    main()
