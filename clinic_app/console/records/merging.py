"""Merging a duplicate into the record that stays, and parting them again."""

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
from clinic_app.core.errors import Refusal, Stale
from clinic_app.exchange.loading.ledger import MODELS
from clinic_app.exchange.loading.periods import clashes
from clinic_app.exchange.models import Change, Link
from clinic_app.records.bulk import among
from clinic_app.records.care import settle_responsibility
from clinic_app.records.locks import lock_patients
from clinic_app.records.models import EmergencyAccess, Merge, NamedStaff, Note, Patient, TeamPeriod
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


@transaction.atomic
def unmerge(*, actor: User, duplicate: Patient) -> None:
    """What came from the duplicate goes back. What staff have written since stays where they wrote it."""
    survivor_id = duplicate.merged_into_id or 0
    locked = lock_patients([duplicate.pk, survivor_id])
    if locked[duplicate.pk].merged_into_id != survivor_id:
        raise Stale("This merge has already been undone.")
    survivor, duplicate, record = (
        locked[survivor_id],
        locked[duplicate.pk],
        Merge.objects.get(duplicate=duplicate),
    )
    if survivor.in_error:
        raise Refusal(f"Record {survivor.number} is entered in error or being erased.")
    if Merge.objects.filter(duplicate__merged_into=survivor, pk__gt=record.pk).exists():
        raise Refusal(f"Record {survivor.number} has had a later merge. Undo that one first.")
    named = list(survivor.named_staff.values_list("user", flat=True))
    return_imported(record, survivor, duplicate)
    for name, key in moving_keys():
        move(key, survivor, duplicate, only=record.moved.get(name, []))
    follow_parents(survivor, duplicate)
    follow_parents(duplicate, survivor)
    return_periods(record, survivor, duplicate)
    change(duplicate, merged_into=None, in_error=False, error_reason="")
    inherited = {name: False for name in PROTECTIONS if getattr(duplicate, name) and not record.before[name]}
    change(survivor, **inherited)
    if survivor.restricted and not record.before["restricted"] and not duplicate.restricted:
        # It was restricted while they were one, perhaps for what now goes back.
        NamedStaff.objects.bulk_create(NamedStaff(patient=duplicate, user_id=each) for each in named)
        change(duplicate, restricted=True)
    settle(survivor, duplicate)
    record.delete()
    for patient in (survivor, duplicate):
        audit.record(actor, Event.MERGE_UNDONE, patient, kept_id=survivor.pk, duplicate_id=duplicate.pk)


def return_imported(record: Merge, survivor: Patient, duplicate: Patient) -> None:
    """With the rows that a source has sent under the duplicate's id since the merge."""
    since = list(Link.objects.filter(patient_id=survivor.pk, sent__sent_for=duplicate.pk))
    for link in since:
        if link.kind == "periods":
            record.before["starts"].setdefault(str(link.record_id), None)
        elif link.created_by:
            MODELS[link.kind].objects.filter(pk=link.record_id).update(patient=duplicate)
    Link.objects.filter(among("pk", record.moved["Link"] + [link.pk for link in since])).update(
        patient_id=duplicate.pk
    )
    Change.objects.filter(among("pk", record.moved["Change"])).update(patient_id=duplicate.pk)


def return_periods(record: Merge, survivor: Patient, duplicate: Patient) -> None:
    for pk, start in record.before["starts"].items():
        period = TeamPeriod.objects.filter(pk=pk, patient=survivor)
        with suppress(IntegrityError), transaction.atomic():
            period.update(patient=duplicate, start=start or F("start"))
    TeamPeriod.objects.filter(pk__in=record.before["responsible"] + record.before["own_responsible"]).update(
        responsible=True
    )
    settle_responsibility(survivor)
    settle_responsibility(duplicate)


def follow_parents(source: Patient, target: Patient) -> None:
    """A row made since from one that went back, such as a finding, follows it. An optional tie is cut."""
    owners = {key.model: key for _, key in moving_keys() if key.model is not Patient}
    for parent, parents_owner in owners.items():
        for tie in keys_to(parent):
            if owner := owners.get(tie.model):
                astray = rows_of(tie).filter(
                    **{owner.name: source, f"{tie.name}__{parents_owner.name}": target}
                )
                rewrite(astray, **({tie.name: None} if tie.null else {owner.name: target}))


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
