"""Writing to the audit log. Call it in the transaction that makes the change."""

from collections.abc import Iterable
from typing import Any, Protocol

from clinic_app.audit.models import AuditEntry, Event


class Party(Protocol):
    """A user or a patient; both belong to higher layers."""

    pk: Any
    synthetic: Any


def entry(actor: Party | None, event: Event, patient: Party | None = None, **detail: Any) -> AuditEntry:
    """An unsaved entry. `actor` is None for what MindChart or a command does by itself."""
    return AuditEntry(
        user_id=actor.pk if actor else None,
        event=event,
        patient_id=patient.pk if patient else None,
        detail=detail,
        synthetic=any(party.synthetic for party in (actor, patient) if party),
    )


def record(actor: Party | None, event: Event, patient: Party | None = None, **detail: Any) -> None:
    entry(actor, event, patient, **detail).save()


def record_for_clinic(actor: Party | None, event: Event, *, synthetic: bool, **detail: Any) -> None:
    """For scheduled work, which may have neither a user nor a patient to say which clinic it belongs to."""
    unsaved = entry(actor, event, **detail)
    unsaved.synthetic = synthetic
    unsaved.save()


def record_reads(actor: Party, event: Event, patient_ids: Iterable[int], **detail: Any) -> None:
    AuditEntry.objects.bulk_create(
        AuditEntry(user_id=actor.pk, event=event, patient_id=each, detail=detail, synthetic=actor.synthetic)
        for each in sorted(set(patient_ids))
    )
