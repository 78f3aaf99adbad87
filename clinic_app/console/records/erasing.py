"""Erasing a patient. The request takes them out of sight at once, and a job removes every row."""

from django.db import connection, transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.annotation.models import Occurrence, Sign
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.console.records.relations import remove
from clinic_app.core.errors import Refusal
from clinic_app.crisis.models import CrisisList
from clinic_app.exchange.forgetting import forget_imported
from clinic_app.exchange.models import Hold
from clinic_app.jobs.models import Job, Priority
from clinic_app.jobs.services import enqueue
from clinic_app.records.bulk import among
from clinic_app.records.erased import erasure_steps, mark_of_number
from clinic_app.records.locks import lock_patients
from clinic_app.records.models import Erasure, Note, Patient, Tombstone, Visit
from clinic_app.records.notes import READ_NOTE

ERASE = "erase_patient"


def with_duplicates(patient_id: int) -> list[Patient]:
    family = Patient.objects.filter(Q(pk=patient_id) | Q(merged_into=patient_id))
    return list(lock_patients(family.values_list("pk", flat=True)).values())


@transaction.atomic
def request_erasure(*, actor: User, patient: Patient, ground: str) -> Erasure:
    patients = with_duplicates(patient.pk)
    if any(each.pk == patient.pk and each.merged_into_id for each in patients):
        raise Refusal("This record was merged into another. Erase that one, or undo the merge first.")
    if Erasure.objects.filter(patient_id=patient.pk).exists():
        raise Refusal("This patient is already being erased.")
    erasure = Erasure.objects.create(
        patient_id=patient.pk, ground=ground, requested_by=actor, synthetic=patient.synthetic
    )
    Patient.objects.filter(pk=patient.pk).update(in_error=True)
    patient.periods.update(responsible=False)
    for each in patients:
        # The number of a record that was entered in error may since have gone to someone else.
        in_use = Patient.objects.filter(number__iexact=each.number, synthetic=each.synthetic, in_error=False)
        if not in_use.exists():
            mark = mark_of_number(each.number, synthetic=each.synthetic)
            Tombstone.objects.get_or_create({"erasure": erasure}, digest=mark)
        audit.record(actor, Event.PATIENT_ERASED, each, erasure_id=erasure.pk, ground=ground)
    enqueue(ERASE, {erasure.pk: 0}, Priority.LONG)
    return erasure


@transaction.atomic
def erase(erasure: Erasure) -> None:
    transaction.on_commit(overwrite_freed_space)
    if not (patients := with_duplicates(erasure.patient_id)):
        return
    ids = [patient.pk for patient in patients]
    for step in erasure_steps:
        step(ids)
    holds = forget_imported(erasure, patients)
    remove(Hold.objects.filter(pk__in=[hold.pk for hold in holds]))
    forget_crisis_visits(ids)
    forget_signs(ids)
    Job.objects.filter(kind=READ_NOTE, subject_id__in=Note.objects.filter(patient__in=ids)).delete()
    Patient.objects.filter(pk__in=ids).update(merged_into=None)
    erasure.rows_removed = remove(Patient.objects.filter(pk__in=ids))
    erasure.finished_at = timezone.now()
    erasure.save(update_fields=["rows_removed", "finished_at"])


def forget_crisis_visits(patient_ids: list[int]) -> None:
    visits = set(Visit.objects.filter(patient__in=patient_ids).values_list("pk", flat=True))
    lists = CrisisList.objects.filter(scores__patient__in=patient_ids)
    for pk, listed in list(lists.values_list("pk", "crisis_visits")):
        CrisisList.objects.filter(pk=pk).update(crisis_visits=[each for each in listed if each not in visits])


def forget_signs(patient_ids: list[int]) -> None:
    """A sentence that is known from their notes alone goes with them, and so does its label."""
    theirs = Q(revision__note__patient__in=patient_ids)
    others = Occurrence.objects.filter(~theirs, sign=OuterRef("pk"))
    signs = Sign.objects.filter(~Exists(others), pk__in=Occurrence.objects.filter(theirs).values("sign"))
    remove(Sign.objects.filter(among("pk", signs.values_list("pk", flat=True))))


def overwrite_freed_space() -> None:
    """SQLite leaves deleted text in its free pages and its log. Postgres vacuums by itself."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


@transaction.atomic
def release(*, actor: User, erasure: Erasure) -> None:
    """For someone who comes back to the service: their number and ids may be used again."""
    if not erasure.finished_at:
        raise Refusal("The erasure has not finished yet.")
    erasure.tombstones.all().delete()
    audit.record(actor, Event.ERASED_NUMBER_RELEASED, erasure_id=erasure.pk)
