"""Undoing a merge."""

from contextlib import suppress

from django.db import IntegrityError, transaction
from django.db.models import F

from clinic_app.accounts.models import User
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.console.records.merging import PROTECTIONS, change, move, moving_keys, settle
from clinic_app.console.records.relations import keys_to, rewrite, rows_of
from clinic_app.core.errors import Refusal, Stale
from clinic_app.exchange.loading.ledger import MODELS
from clinic_app.exchange.models import Change, Link
from clinic_app.records.bulk import among
from clinic_app.records.care import settle_responsibility
from clinic_app.records.locks import lock_patients
from clinic_app.records.models import Merge, NamedStaff, Patient, TeamPeriod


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
    part_protections(record, survivor, duplicate, named)
    settle(survivor, duplicate)
    record.delete()
    for patient in (survivor, duplicate):
        audit.record(actor, Event.MERGE_UNDONE, patient, kept_id=survivor.pk, duplicate_id=duplicate.pk)


def part_protections(record: Merge, survivor: Patient, duplicate: Patient, named: list[int]) -> None:
    """The survivor gives up what it inherited. What was asked for while they were one applies to both."""
    for name in PROTECTIONS:
        if getattr(survivor, name) and not record.before[name]:
            if not getattr(duplicate, name):
                change(duplicate, **{name: True})
            elif name != "restricted" or not survivor.named_staff.exists():
                change(survivor, **{name: False})
    if not duplicate.named_staff.exists() and (duplicate.restricted or not record.before["restricted"]):
        NamedStaff.objects.bulk_create(NamedStaff(patient=duplicate, user_id=each) for each in named)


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
