"""Merging a duplicate into the record that stays."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import F, OuterRef, Subquery

from clinic_app.accounts.models import User
from clinic_app.analysis.models import Summary
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.console.records.disclosures import rehome_disclosures
from clinic_app.console.records.relations import keys_to, rewrite, rows_of
from clinic_app.core.errors import Refusal
from clinic_app.exchange.loading.periods import clashes
from clinic_app.exchange.models import Change, Link
from clinic_app.records.bulk import among
from clinic_app.records.care import settle_responsibility
from clinic_app.records.locks import lock_patients
from clinic_app.records.models import EmergencyAccess, Merge, Note, Patient, TeamPeriod
from clinic_app.records.notes import follow_latest

# Periods have rules of their own. An emergency access to one record must not open the other.
NOT_MOVED = (TeamPeriod, EmergencyAccess, Merge)
# If either record has one of these, the merged record has it.
PROTECTIONS = ("restricted", "research_opt_out")


def moving_keys() -> Iterator[tuple[str, Any]]:
    return (
        (f"{key.model._meta.label}.{key.name}", key) for key in keys_to(Patient) if key.model not in NOT_MOVED
    )


def objection(survivor: Patient, duplicate: Patient) -> str | None:
    if survivor == duplicate or survivor.synthetic != duplicate.synthetic:
        return "Choose two different records of one clinic."
    if survivor.in_error or duplicate.in_error:
        return "One of these records is entered in error, or has been merged already."
    if survivor.death_date != duplicate.death_date:
        return "The records disagree about whether or when the patient died. Have that corrected first."
    return None


@transaction.atomic
def merge(*, actor: User, survivor: Patient, duplicate: Patient) -> Merge:
    locked = lock_patients([survivor.pk, duplicate.pk])
    survivor, duplicate = locked[survivor.pk], locked[duplicate.pk]
    if problem := objection(survivor, duplicate):
        raise Refusal(problem)
    before: dict[str, Any] = {name: getattr(survivor, name) for name in PROTECTIONS}
    before["responsible"] = list(duplicate.periods.filter(responsible=True).values_list("pk", flat=True))
    before["own_responsible"] = list(survivor.periods.filter(responsible=True).values_list("pk", flat=True))
    before["starts"] = move_periods(duplicate, survivor)
    moved = {name: move(key, duplicate, survivor) for name, key in moving_keys()}
    for ledger in (Link, Change):
        rows = ledger.objects.filter(patient_id=duplicate.pk)
        moved[ledger.__name__] = list(rows.values_list("pk", flat=True))
        ledger.objects.filter(among("pk", moved[ledger.__name__])).update(patient_id=survivor.pk)
    change(duplicate, merged_into=survivor, in_error=True, error_reason="Merged with a duplicate record.")
    change(survivor, **{name: before[name] or getattr(duplicate, name) for name in PROTECTIONS})
    settle_responsibility(survivor)
    settle(survivor, duplicate)
    for patient in (survivor, duplicate):
        audit.record(actor, Event.RECORDS_MERGED, patient, kept_id=survivor.pk, duplicate_id=duplicate.pk)
    return Merge.objects.create(duplicate=duplicate, merged_by=actor, moved=moved, before=before)


def move(key: Any, source: Patient, target: Patient, only: list[int] | None = None) -> list[int]:
    """Returns the rows that moved. One that the target has too, such as a place in the same list, stays."""
    rows = rows_of(key).filter(*([] if only is None else [among("pk", only)]), **{key.name: source})
    pks = list(rows.values_list("pk", flat=True))

    def moves(some: list[int]) -> bool:
        with suppress(IntegrityError), transaction.atomic():
            return bool(rewrite(rows_of(key).filter(among("pk", some)), **{key.name: target}))
        return False

    return pks if not pks or moves(pks) else [pk for pk in pks if moves([pk])]


def move_periods(duplicate: Patient, survivor: Patient) -> dict[int, str]:
    """Returns each moved period's start. Time that the survivor already has with a team stays behind."""
    own, starts = list(survivor.periods.all()), {}
    # As an edit would, which also stops the undoing of an import from deleting them.
    duplicate.periods.update(version=F("version") + 1)
    for period in list(duplicate.periods.all()):
        start, ends = period.start, [each.end for each in own if each.team_id == period.team_id]
        if period.end is None and clashes(period, own) and all(ends):
            period.start = max(filter(None, ends))
        if not clashes(period, own):
            starts[period.pk] = start.isoformat()
            TeamPeriod.objects.filter(pk=period.pk).update(patient=survivor, start=period.start)
    # With no responsible team, the duplicate is in nobody's sight.
    duplicate.periods.update(responsible=False)
    return starts


def change(patient: Patient, **values: Any) -> None:
    try:
        with transaction.atomic():
            Patient.objects.filter(pk=patient.pk).update(version=F("version") + 1, **values)
    except IntegrityError as error:
        raise Refusal(f"Record number {patient.number} now belongs to another patient.") from error


def settle(*patients: Patient) -> None:
    """Brings up to date what is derived from the rows that moved."""
    both = Patient.objects.filter(pk__in=[patient.pk for patient in patients])
    both.update(latest_note=None)
    follow_latest([Note(patient=patient) for patient in patients])
    latest = Summary.objects.filter(note=OuterRef("latest_note"), is_readable=True)
    both.update(latest_level=Subquery(latest.values("suicidality_level")))
    rehome_disclosures(patients)
