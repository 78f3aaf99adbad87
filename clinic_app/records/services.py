"""Creating, editing and striking out the parts of a record."""

from datetime import date

from django.db import IntegrityError, transaction

from clinic_app.accounts.models import Team, User
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.errors import Refusal
from clinic_app.records import care, notes
from clinic_app.records.erased import erasures_of, mark_of_number
from clinic_app.records.locks import lock_patients
from clinic_app.records.models import Diagnosis, Note, Patient, Visit

Entry = Visit | Diagnosis | Note


@transaction.atomic
def register_patient(
    *, actor: User, patient: Patient, team: Team, start: date, keyworker: User | None
) -> None:
    patient.synthetic = team.synthetic
    save_patient(patient)
    audit.record(actor, Event.RECORD_CREATED, patient)
    care.join_team(actor=actor, patient=patient, team=team, start=start, keyworker=keyworker)


@transaction.atomic
def edit_patient(*, actor: User, patient: Patient, seen_version: int, fields: list[str]) -> None:
    patient.advance_from(seen_version)
    save_patient(patient, fields)
    audit.record(actor, Event.RECORD_EDITED, patient, fields=fields)
    if "death_date" in fields:
        care.follow_death_date(actor=actor, patient=patient)


def save_patient(patient: Patient, fields: list[str] | None = None) -> None:
    if fields is None or "number" in fields:
        check_number_is_free(patient)
    patient.derive_search_key()
    try:
        with transaction.atomic():
            patient.save(update_fields=None if fields is None else [*fields, "search_key"])
    except IntegrityError as error:
        raise Refusal(
            f"Record number {patient.number} already belongs to a patient. If they are coming back to the"
            " service, use “Returning patient”. If another team has them, ask it to share or transfer them."
        ) from error


def check_number_is_free(patient: Patient) -> None:
    merged = Patient.objects.filter(merged_into__isnull=False, synthetic=patient.synthetic)
    if merged.filter(number__iexact=patient.number).exists():
        raise Refusal(
            f"Record number {patient.number} is that of a duplicate, now merged into another record."
        )
    if erasures_of([mark_of_number(patient.number, synthetic=patient.synthetic)]):
        raise Refusal(f"Record number {patient.number} cannot be used unless an administrator allows it.")


@transaction.atomic
def save_entry(*, actor: User, entry: Visit | Diagnosis, seen_version: int, fields: list[str]) -> None:
    lock_patients([entry.patient_id])
    if entry.pk:
        entry.advance_from(seen_version)
        entry.save(update_fields=fields)
        audit.record(actor, Event.RECORD_EDITED, entry.patient, fields=fields, **reference_to(entry))
    else:
        entry.save()
        audit.record(actor, Event.RECORD_CREATED, entry.patient, **reference_to(entry))


@transaction.atomic
def set_in_error(*, actor: User, record: Patient | Entry, seen_version: int, reason: str | None) -> None:
    """Strikes the record out with a reason, or restores it when the reason is None."""
    patient = record if isinstance(record, Patient) else record.patient
    lock_patients([patient.pk])
    record.advance_from(seen_version)
    record.in_error, record.error_reason = reason is not None, reason or ""
    if isinstance(record, Patient):
        save_patient(record, ["in_error", "error_reason"])
    else:
        record.save(update_fields=["in_error", "error_reason"])
    if isinstance(record, Note):
        notes.announce_change([record])
    event = Event.MARKED_IN_ERROR if record.in_error else Event.RECORD_RESTORED
    audit.record(actor, event, patient, **reference_to(record))


def reference_to(record: Patient | Entry) -> dict[str, int]:
    return {} if isinstance(record, Patient) else {f"{record._meta.model_name}_id": record.pk}
