"""Importing the concept ids that a site's own tools found in its notes."""

from datetime import date, datetime
from pathlib import Path
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.errors import Refusal
from clinic_app.crisis.models import SiteConcept
from clinic_app.records.models import Patient
from ml_engine.files.decoding import InputError
from ml_engine.files.tables import read_rows

COLUMNS = ["patient_id", "date", "concept_id"]
ROWS_AT_ONCE = 5000
LONGEST_CODE, LONGEST_NAME = 60, 200


class Imported(NamedTuple):
    rows: int
    unknown_patient: int


def import_concepts(*, actor: User | None, path: Path, synthetic: bool) -> Imported:
    """The whole file is checked before any of it is stored. A row that is stored already is left alone."""
    patients = Patient.objects.filter(synthetic=synthetic, in_error=False).values_list("number", "pk")
    by_number = {number.upper(): pk for number, pk in patients}
    try:
        for line, row in read_rows(path, COLUMNS):
            concept_in(row, line)
    except InputError as error:
        raise Refusal(f"Line {error.line}: {error.cause}" if error.line else error.cause) from error

    batch, rows, unknown = [], 0, 0
    for line, row in read_rows(path, COLUMNS):
        if not (patient_id := by_number.get(row["patient_id"].strip().upper())):
            unknown += 1
            continue
        batch.append(concept := concept_in(row, line))
        concept.patient_id = patient_id
        rows += 1
        if len(batch) == ROWS_AT_ONCE:
            SiteConcept.objects.bulk_create(batch, ignore_conflicts=True)
            batch = []
    with transaction.atomic():
        SiteConcept.objects.bulk_create(batch, ignore_conflicts=True)
        audit.record(actor, Event.IMPORT_STARTED, of="note concepts", rows=rows)
    return Imported(rows, unknown)


def concept_in(row: dict[str, str], line: int) -> SiteConcept:
    code, name, recorded = (row.get(column, "").strip() for column in ("concept_id", "name", "recorded_at"))
    if not 0 < len(code) <= LONGEST_CODE or len(name) > LONGEST_NAME or not (code + name).isprintable():
        limits = f"an id of up to {LONGEST_CODE} characters, and a name of up to {LONGEST_NAME}"
        raise Refusal(f"Line {line}: a concept has {limits}, on one line. Nothing was imported.")
    try:
        day = date.fromisoformat(row["date"].strip())
        moment = datetime.fromisoformat(recorded) if recorded else None
    except ValueError as error:
        raise Refusal(f"Line {line}: write dates as 2026-03-14. Nothing was imported.") from error
    recorded_at = moment.replace(tzinfo=moment.tzinfo or timezone.get_current_timezone()) if moment else None
    return SiteConcept(date=day, code=code, name=name, recorded_at=recorded_at)
