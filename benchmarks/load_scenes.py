"""The two measurements of benchmarks.load."""

import statistics
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date
from typing import Any
from uuid import uuid4

from django.db import connection
from django.db.models import QuerySet

from benchmarks.clinicians import Clinician, Failed, never_seen
from clinic_app.analysis.models import Summary
from clinic_app.jobs.models import Job, Priority
from clinic_app.records.models import Note, Patient
from clinic_app.records.notes import READ_NOTE, add_notes

NOTES_A_PATIENT = 20
NOTES_AT_ONCE = 2000
GIVE_UP_SECONDS = 120


def p95(values: list[float]) -> float:
    return statistics.quantiles(values, n=20, method="inclusive")[-1] if len(values) > 1 else values[0]


def warm_up(staff: list[Clinician]) -> None:
    """So that templates are compiled and the worker has its model, as on any day but the first."""
    for clinician in staff[:4]:
        list(clinician.see_a_patient())
        seconds_to_be_read(clinician)
        clinician.timings.clear()


def work_at_once(staff: list[Clinician], think: float, seconds: float) -> dict[str, Any]:
    def work(clinician: Clinician) -> None:
        time.sleep(clinician.chance.uniform(0, 5 * think))  # Or they would all open the same page together.
        while True:
            with suppress(Failed):
                for page in clinician.see_a_patient():
                    clinician.look_at(page, clinician.chance.uniform(think / 2, think * 1.5))
                    if time.monotonic() > until:
                        return
            if time.monotonic() > until:
                return

    print("Clinicians at work...", file=sys.stderr)
    until = time.monotonic() + 5 * think + seconds
    with ThreadPoolExecutor(len(staff)) as threads:
        working = [threads.submit(work, clinician) for clinician in staff]
        time.sleep(5 * think)
        for clinician in staff:  # Timing starts once they are all there. Errors count from the first.
            clinician.timings.clear()
        for each in working:
            each.result()
    by_page = defaultdict(list)
    for name, taken in (timing for clinician in staff for timing in clinician.timings):
        by_page[name].append(1000 * taken)
    pages = [taken for name, each in by_page.items() if name != "poll" for taken in each]
    errors = Counter(error for clinician in staff for error in clinician.errors)
    return {
        "clinicians": len(staff),
        "think_seconds": think,
        "pages": len(pages),
        "polls": len(by_page.get("poll", ())),
        "errors": errors.total(),
        "errors_by_kind": errors,
        "median_ms": round(statistics.median(pages)),
        "p95_ms": round(p95(pages)),
        "p95_ms_by_page": {name: round(p95(each)) for name, each in sorted(by_page.items())},
    }


def type_during_backfill(clinician: Clinician, notes: int, typed: int) -> dict[str, Any]:
    print("Queueing the backfill...", file=sys.stderr)
    backfill = queue_backfill(clinician.texts, notes)
    try:
        left_at_start, started, times = backfill.count(), time.monotonic(), []
        for _ in range(typed):
            time.sleep(clinician.chance.uniform(0.5, 1.5))
            times.append(seconds_to_be_read(clinician))
        left = backfill.count()
        rate = (left_at_start - left) / (time.monotonic() - started)
    finally:
        backfill.delete()  # The rest would take an hour, and slow whatever is timed next.
    if not left:
        sys.exit("The backfill ended before the typing did. Make it larger.")
    return {
        "backfill_waiting": [left_at_start, left],
        "backfill_notes_a_second": round(rate, 1),
        "typed": typed,
        "median_seconds": round(statistics.median(times), 2),
        "p95_seconds": round(p95(times), 2),
        "longest_seconds": round(max(times), 2),
    }


def queue_backfill(texts: list[str], notes: int) -> QuerySet[Job]:
    """Old notes of patients who are in no team, so that no page changes."""
    patients = Patient.objects.bulk_create(
        Patient(number=uuid4().hex, synthetic=True) for _ in range(notes // NOTES_A_PATIENT + 1)
    )
    for first in range(0, notes, NOTES_AT_ONCE):
        drafts = [
            (
                Note(patient=patients[n // NOTES_A_PATIENT], date=date(2020, 1, 1)),
                never_seen(texts[n % len(texts)]),
            )
            for n in range(first, min(first + NOTES_AT_ONCE, notes))
        ]
        add_notes(actor=None, drafts=drafts)
    with connection.cursor() as cursor:
        cursor.execute(f"ANALYZE {Job._meta.db_table}")  # As autovacuum would within a minute.
    theirs = Note.objects.filter(patient__gte=patients[0].pk).values("pk")
    return Job.objects.filter(kind=READ_NOTE, priority=Priority.BACKLOG, subject_id__in=theirs)


def seconds_to_be_read(clinician: Clinician) -> float:
    """From pressing Save until the findings are stored."""
    started = time.perf_counter()
    page = clinician.save_note(clinician.chance.choice(clinician.patients)[0])
    note_id = int(page.url.rstrip("/").rpartition("/")[2])
    while not Summary.objects.filter(note=note_id).exists():
        if time.perf_counter() > started + GIVE_UP_SECONDS:
            sys.exit("A typed note was never read.")
        time.sleep(0.02)
    return time.perf_counter() - started
