"""Undoing an import: what it made is struck out, and what it changed is put back."""

from collections import Counter
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import F

from clinic_app.audit.models import Event
from clinic_app.exchange.feeds import rebuild_feeds
from clinic_app.exchange.loading.ledger import KIND_OF, MODELS, Ledger, differences
from clinic_app.exchange.loading.periods import periods_of, settle_responsibilities
from clinic_app.exchange.models import Change, Hold, Import, Link
from clinic_app.exchange.schema import KINDS
from clinic_app.exchange.stage import CHUNK_ROWS
from clinic_app.records.locks import lock_patients
from clinic_app.records.models import Note, Patient, TeamPeriod


def undo(run: Import) -> None:
    while changes := list(run.changes.filter(undone=False).order_by("-pk")[:CHUNK_ROWS]):
        put_back(run, changes)
    for kind in reversed(KINDS):
        while links := list(Link.objects.filter(created_by=run.pk, kind=kind)[:CHUNK_ROWS]):
            take_out(run, kind, links)
    with transaction.atomic():
        run.move(state=Import.State.UNDONE)
        waiting = run.problems.exclude(hold=None)
        holds = Hold.objects.filter(
            pk__in=list(waiting.values_list("hold", flat=True).distinct()), decision=""
        )
        waiting.update(hold=None, held_row=None)
        holds.filter(rows=None).delete()
        run.retractions.all().delete()
        rebuild_feeds(run.source)


@transaction.atomic
def put_back(run: Import, changes: list[Change]) -> None:
    """A value that someone has changed again since stays as it is now."""
    patients, ledger, kept = (
        lock_patients({each.patient_id for each in changes}),
        Ledger(run, run.undone_by),
        0,
    )
    for change in changes:
        record = MODELS[change.kind].objects.filter(pk=change.record_id).first()
        if record and change.before:
            version = record.version
            kept += not restore(ledger, record, patients[change.patient_id], change)
            if record.version == version:
                change.after = {}  # Tells `untouched` that undoing it wrote nothing.
        if change.link_id and (link := Link.objects.filter(pk=change.link_id).first()):
            restore_link(link, change)
        change.undone = True
        change.save(update_fields=["undone", "after"])
    settle_responsibilities(patients)
    ledger.close()
    run.move(rows_done=run.rows_done + len(changes), kept=run.kept + kept)


def restore_link(link: Link, change: Change) -> None:
    """Forgets that the source sent these values, so that they count as news if it sends them again."""
    if not (before := change.link_before):
        link.delete()
        return
    standing = {name for name, value in before["news"].items() if link.sent.get(name) == value}
    link.sent = {name: value for name, value in link.sent.items() if name not in standing}
    link.sent |= {name: value for name, value in before["sent"].items() if name in standing}
    if standing == before["news"].keys():
        link.as_of = before["as_of"]
    link.save()


def restore(ledger: Ledger, record: Any, patient: Patient, change: Change) -> bool:
    """Whether all of it could be put back."""
    moved_on, values, text = set(differences(record, change.after)), dict(change.before), None
    if "revision_number" in values:
        texts = dict(record.revisions.values_list("number", "text"))
        moved_on -= {"revision_number"}
        if texts[record.revision_number] != texts[change.after["revision_number"]]:
            return False
        text = texts[values.pop("revision_number")]
    values = {name: value for name, value in values.items() if name not in moved_on}
    try:
        with transaction.atomic():
            ledger.edit(record, patient, values, text)
    except IntegrityError:  # Such as an end that is now before the start, or a record number now in use.
        return False
    return not moved_on


@transaction.atomic
def take_out(run: Import, kind: str, links: list[Link]) -> None:
    """A record that someone else has since edited or built on stays."""
    model, ledger = MODELS[kind], Ledger(run, run.undone_by)
    patients = lock_patients({link.patient_id for link in links})
    records = untouched(model, [link.record_id for link in links])
    if model is Patient:
        in_use = [
            each.objects.filter(in_error=False) for each in set(MODELS.values()) - {Patient, TeamPeriod}
        ]
        for rows in [*in_use, Link.objects.filter(kind="patients").exclude(created_by=run.pk)]:
            for pk in set(rows.filter(patient_id__in=list(records)).values_list("patient_id", flat=True)):
                del records[pk]
    gone = set(records)
    if model is TeamPeriod:
        remove_periods(ledger, records, patients)
    else:
        reason = f"Import {run.pk} was undone."
        model.objects.filter(pk__in=gone).update(in_error=True, error_reason=reason, version=F("version") + 1)
        for record in records.values():
            ledger.audit(
                Event.MARKED_IN_ERROR, record, record if model is Patient else patients[record.patient_id]
            )
        ledger.changed_notes += records.values() if model is Note else []
    Link.objects.filter(pk__in=[link.pk for link in links if link.record_id in gone]).delete()
    Link.objects.filter(pk__in=[link.pk for link in links]).update(created_by=None)
    ledger.close()
    run.move(rows_done=run.rows_done + len(links), kept=run.kept + len(links) - len(gone))


def untouched(model: Any, pks: list[int]) -> dict[int, Any]:
    """An import's change and its undoing each advance the version. Any other advance is an edit."""
    undone = Change.objects.filter(kind=KIND_OF[model], record_id__in=pks, undone=True)
    advances: Counter[int] = Counter()
    for pk, before, after in undone.values_list("record_id", "before", "after"):
        advances[pk] += bool(before) + bool(after)
    records = model.objects.filter(pk__in=pks)
    return {each.pk: each for each in records if each.version <= 1 + advances[each.pk]}


def remove_periods(ledger: Ledger, periods: dict[int, TeamPeriod], patients: dict[int, Patient]) -> None:
    """A patient's only period becomes an assumed one, since a patient with none could be seen by nobody."""
    remaining = Counter({pk: len(each) for pk, each in periods_of(patients).items()})
    for period in periods.values():
        remaining[period.patient_id] -= 1
        if remaining[period.patient_id]:
            ledger.audit(Event.LEFT_TEAM, period, patients[period.patient_id], team_id=period.team_id)
            period.delete()
        else:
            TeamPeriod.objects.filter(pk=period.pk).update(assumed=True)
    settle_responsibilities(patients)
