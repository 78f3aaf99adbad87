"""Checks of everything that a site depends on. Each says what it found and, if that is wrong, what to do."""

import tempfile
from collections.abc import Callable, Iterator
from datetime import timedelta
from enum import StrEnum
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.db.models import Max
from django.utils import timezone

from clinic_app.audit.models import Verification
from clinic_app.jobs import presence
from clinic_app.jobs.celery import app
from clinic_app.jobs.models import Lane, Tick
from clinic_app.operations.backup.database import is_migrated
from clinic_app.operations.safety import demo_is_open, unsafe_settings
from clinic_app.operations.status import current_status
from clinic_app.registry import files
from clinic_app.registry.models import Kind, ModelVersion
from clinic_app.registry.selectors import active_version
from ml_engine.reader.pack import SHIPPED_MODEL, open_pack

# Beat ticks every 15 seconds, but a tick waits while the worker for long jobs is busy.
BEAT_PATIENCE = timedelta(minutes=2)


class Verdict(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "FAILED"


Finding = tuple[Verdict, str]


def check_settings() -> Iterator[Finding]:
    problems = list(unsafe_settings())
    yield from ((Verdict.FAILED, problem) for problem in problems)
    if not problems:
        staff, patients = settings.STAFF_URL or "this machine only", settings.PATIENT_URL or "the same"
        yield Verdict.OK, f"Staff: {staff}. Patients: {patients}. Time zone: {settings.TIME_ZONE}."


def check_storage() -> Iterator[Finding]:
    for folder in (settings.HOME, Path(settings.MEDIA_ROOT)):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"probe")
        yield Verdict.OK, f"{folder} can be written."


def check_database() -> Iterator[Finding]:
    connection.ensure_connection()
    name = f"{connection.display_name} {'.'.join(map(str, connection.get_database_version()))}"
    if not is_migrated():
        yield Verdict.FAILED, f"{name} is not up to date. Run: mindchart prepare"
        return
    yield Verdict.OK, f"{name}, up to date."
    if settings.STAFF_URL and demo_is_open():
        yield Verdict.WARNING, "The demo's accounts are open. To close them, run: mindchart prepare"


def check_broker() -> Iterator[Finding]:
    with app.connection_for_write() as broker:
        broker.ensure_connection(max_retries=0)
        yield Verdict.OK, broker.as_uri() if settings.BROKER_URL else f"The folder {settings.BROKER_FOLDER}."


def check_workers() -> Iterator[Finding]:
    status = current_status()
    yield from ((Verdict.FAILED, trouble) for trouble in status.troubles)
    for lane in status.lanes:
        if not lane.troubles:
            yield Verdict.OK, f"{lane.work}: {lane.workers} at work, {lane.waiting:,} jobs to do."
    running = presence.recent_workers().filter(refusal="")
    yield from ((Verdict.FAILED, problem) for problem in map(presence.mismatch_with, running) if problem)
    if status.failed:
        yield Verdict.WARNING, f"Failed jobs: {status.failed:,}. See Background work in the console."
    if running.filter(lane=Lane.LONG).exists():
        last = Tick.objects.aggregate(last=Max("at"))["last"]
        if last and last > timezone.now() - BEAT_PATIENCE:
            yield Verdict.OK, "Beat is queueing the scheduled jobs."
        else:
            yield Verdict.WARNING, "Beat has queued nothing lately. Its worker may be new, or busy."


def check_shipped_model() -> Iterator[Finding]:
    yield Verdict.OK, f"The shipped reader, {open_pack(SHIPPED_MODEL).digest[:8]}, matches its hashes."


def check_site_models() -> Iterator[Finding]:
    in_use = {active_version(kind, synthetic) for kind in Kind for synthetic in (False, True)}
    intact = 0
    for version in ModelVersion.objects.defer("figures", "card"):
        try:
            files.verify(version)
            intact += 1
        except files.DamagedModel as fault:
            if version in in_use:
                yield Verdict.FAILED, f"{fault} It is in use: restore the file, or roll back under Models."
            else:
                yield Verdict.WARNING, f"{fault} It is not in use."
    yield Verdict.OK, f"Versions in the registry that match their hashes: {intact}."


def check_audit_log() -> Iterator[Finding]:
    """The worker for long jobs reads the whole log daily, which is too slow to repeat here."""
    if not (last := Verification.objects.order_by("pk").last()):
        yield Verdict.WARNING, "The audit log has not been verified yet."
    elif last.problems:
        yield Verdict.FAILED, f"{last.problems[0]} See the audit log in the console."
    else:
        yield Verdict.OK, f"The audit log was intact on {timezone.localtime(last.at):%d %b %Y at %H:%M}."


CHECKS: dict[str, Callable[[], Iterator[Finding]]] = {
    "settings": check_settings,
    "storage": check_storage,
    "database": check_database,
    "broker": check_broker,
    "workers": check_workers,
    "reader": check_shipped_model,
    "models": check_site_models,
    "audit": check_audit_log,
}
NEED_THE_DATABASE = {"workers", "models", "audit"}


def examine() -> Iterator[tuple[str, Verdict, str]]:
    has_database = True
    for part, check in CHECKS.items():
        if part in NEED_THE_DATABASE and not has_database:
            yield part, Verdict.WARNING, "Not checked, as that needs the database."
            continue
        for verdict, words in findings_of(check):
            has_database &= (part, verdict) != ("database", Verdict.FAILED)
            yield part, verdict, words


def findings_of(check: Callable[[], Iterator[Finding]]) -> Iterator[Finding]:
    try:
        yield from check()
    except Exception as error:
        yield Verdict.FAILED, str(error).partition("\n")[0] or type(error).__name__
