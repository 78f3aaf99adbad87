"""Writing to the record so that each change is audited and can be undone."""

from collections.abc import Sequence
from datetime import date, datetime
from functools import cache
from typing import Any

from django.db.models import Field, Model

from clinic_app.accounts.models import User
from clinic_app.audit import log as audit
from clinic_app.audit.models import AuditEntry, Event
from clinic_app.exchange.models import Change, Import, Link
from clinic_app.exchange.rows import IDENTITY
from clinic_app.records.bulk import insert
from clinic_app.records.models import (
    Diagnosis,
    Intervention,
    Medication,
    Note,
    Patient,
    Referral,
    TeamPeriod,
    Visit,
)
from clinic_app.records.notes import announce_change, store_notes

MODELS: dict[str, Any] = {
    "patients": Patient,
    "periods": TeamPeriod,
    "visits": Visit,
    "ratings": Visit,
    "diagnoses": Diagnosis,
    "medications": Medication,
    "referrals": Referral,
    "interventions": Intervention,
    "notes": Note,
}
KIND_OF = {model: kind for kind, model in reversed(MODELS.items())}
Values = dict[str, Any]


@cache
def fields_of(model: type[Model]) -> dict[str, Field]:
    return {field.attname: field for field in model._meta.concrete_fields}


def typed(model: Any, values: Values) -> Values:
    """Those of the values that the model has a field for, as that field holds them."""
    fields = fields_of(model)
    return {name: fields[name].to_python(value) for name, value in values.items() if name in fields}


def plain(value: Any) -> Any:
    return value.isoformat() if isinstance(value, date | datetime) else value


def identity_of(patient: Patient) -> Values:
    return {name: plain(getattr(patient, name)) for name in IDENTITY}


def differences(record: Any, values: Values) -> Values:
    return {
        name: value for name, value in typed(type(record), values).items() if getattr(record, name) != value
    }


class Ledger:
    """Lives for one transaction, whose caller holds the patients' locks. In a dry run it writes nothing."""

    def __init__(self, run: Import, actor: User | None, *, dry: bool = False) -> None:
        self.run, self.actor, self.dry = run, actor, dry
        self.entries: list[AuditEntry] = []
        self.changes: list[Change] = []
        self.changed_notes: list[Note] = []

    def create(self, records: Sequence[tuple[Any, Patient]], texts: Sequence[str] = ()) -> None:
        if self.dry or not records:
            return
        if texts:
            store_notes(
                self.actor, [(note, text) for (note, _), text in zip(records, texts, strict=True)], None
            )
        else:
            insert([record for record, _ in records])
        for record, patient in records:
            self.audit(
                Event.JOINED_TEAM if isinstance(record, TeamPeriod) else Event.RECORD_CREATED, record, patient
            )

    def edit(self, record: Any, patient: Patient, values: Values, text: str | None = None) -> Change:
        """Saves what differs. New text becomes the note's next revision."""
        values = differences(record, values)
        if text is not None and text != record.current_revision().text:
            values["revision_number"] = record.revision_number + 1
        change = Change(run=self.run, kind=KIND_OF[type(record)], record_id=record.pk, patient_id=patient.pk)
        change.before = {name: plain(getattr(record, name)) for name in values}
        change.after = {name: plain(value) for name, value in values.items()}
        for name, value in values.items():
            setattr(record, name, value)
        if values and not self.dry:
            record.version += 1
            self.save(record, list(values), text)
            event = Event.RECORD_EDITED
            if "in_error" in values:
                event = Event.MARKED_IN_ERROR if record.in_error else Event.RECORD_RESTORED
            self.audit(event, record, patient, fields=list(values))
        return change

    def save(self, record: Any, fields: list[str], text: str | None) -> None:
        if isinstance(record, Patient):
            record.derive_search_key()
            fields = [*fields, "search_key"]
        record.save(update_fields=[*fields, "version"])
        if isinstance(record, Note):
            self.changed_notes.append(record)
            if "revision_number" in fields:
                record.revisions.create(number=record.revision_number, text=text or "", saved_by=self.actor)

    def remember(self, change: Change, link: Link | None = None, link_before: Values | None = None) -> None:
        if change.before or link:
            change.link_id, change.link_before = link.pk if link else None, link_before
            self.changes.append(change)

    def audit(self, event: Event, record: Any, patient: Patient, **detail: Any) -> None:
        if record is not patient:
            name = "period" if isinstance(record, TeamPeriod) else record._meta.model_name
            detail[f"{name}_id"] = record.pk
        self.entries.append(audit.entry(self.actor, event, patient, import_id=self.run.pk, **detail))

    def close(self) -> None:
        if not self.dry:
            insert(self.entries)
            Change.objects.bulk_create(self.changes)
            if self.changed_notes:
                announce_change(self.changed_notes, priority=None)
