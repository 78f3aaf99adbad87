"""Builds a large synthetic clinic quickly, for timing pages.

A seed clinic goes through the real reader. Its rows are then copied in SQL with shifted ids, since reading a
million notes would take hours and change nothing that a page does.
"""

from datetime import timedelta

from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Field, Max, Model
from django.utils import timezone
from django.utils.module_loading import autodiscover_modules

from clinic_app.alerts.models import Alert, Disclosure
from clinic_app.analysis.models import Finding, Reading, Summary
from clinic_app.crisis.services import request_due_lists
from clinic_app.demo.loading import load_demo
from clinic_app.jobs.models import Lane
from clinic_app.jobs.runner import Runner
from clinic_app.records.models import Diagnosis, Medication, Note, Patient, Revision, TeamPeriod, Visit
from clinic_app.records.notes import add_notes
from ml_engine.synthetic.dates import HISTORY

SEED_PATIENTS = 250
NOTES_A_PATIENT = 20
COPIED: list[type[Model]] = [
    Patient,
    TeamPeriod,
    Visit,
    Diagnosis,
    Medication,
    Note,
    Revision,
    Reading,
    Summary,
    Finding,
    Alert,
    Disclosure,
]


def build(patients: int, password: str) -> None:
    load_demo(password, min(patients, SEED_PATIENTS))
    add_earlier_contacts(NOTES_A_PATIENT * Patient.objects.count() - Note.objects.count())
    run_jobs(Lane.NOTES)
    if copies := -(-patients // SEED_PATIENTS) - 1:
        multiply(copies)


def add_earlier_contacts(count: int) -> None:
    """Repeats outpatient contacts before the demo's history begins, which lengthens the records."""
    revisions = Revision.objects.exclude(note__visit__kind=Visit.Kind.INPATIENT).select_related("note__visit")
    drafts = []
    for revision in revisions.order_by("note__date", "pk")[:count]:
        note, visit = revision.note, revision.note.visit
        assert visit
        note.pk = visit.pk = None
        note.date = visit.start = note.date - HISTORY
        visit.save()
        note.visit = visit
        drafts.append((note, revision.text))
    add_notes(actor=None, drafts=drafts)


def add_long_record(patient: Patient, notes: int) -> None:
    texts = Revision.objects.order_by("pk").values_list("text", flat=True)[:notes]
    today = timezone.localdate()
    drafts = [
        (Note(patient=patient, date=today - timedelta(20 + 2 * n)), text) for n, text in enumerate(texts)
    ]
    add_notes(actor=None, drafts=drafts)
    run_jobs(Lane.NOTES)


def freeze_crisis_lists() -> None:
    request_due_lists()
    run_jobs(Lane.LONG)


def run_jobs(lane: Lane) -> None:
    autodiscover_modules("handlers")
    runner = Runner(lane)
    while runner.run_next_batch():
        pass


@transaction.atomic
def multiply(copies: int) -> None:
    strides = {model: model._default_manager.aggregate(top=Max("pk"))["top"] or 0 for model in COPIED}
    quoted = connection.ops.quote_name

    def copy_of(field: Field) -> str:
        column = quoted(str(field.column))
        if stride := strides.get(field.related_model or (field.model if field.primary_key else Model)):
            return f"{column} + n * {stride}"
        if field.model is Patient and field.name in ("number", "search_key"):
            return f"{column} || '-' || n"
        return column

    counter = f"WITH RECURSIVE copy(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy WHERE n < {copies})"
    with connection.constraint_checks_disabled(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SET LOCAL session_replication_role = replica")  # Skips foreign key checks.
        for model in COPIED:
            table, fields = quoted(model._meta.db_table), model._meta.concrete_fields
            columns = ", ".join(quoted(str(field.column)) for field in fields)
            values = ", ".join(map(copy_of, fields))
            cursor.execute(
                f"INSERT INTO {table} ({columns}) {counter} SELECT {values} FROM copy, {table} ORDER BY n"
            )
        for sql in connection.ops.sequence_reset_sql(no_style(), COPIED):
            cursor.execute(sql)
