"""Storing notes. The text, its audit entry and the job that reads it share one transaction."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from functools import cache, partial

from django.db import transaction
from django.db.models import F, OuterRef, Subquery
from django.db.models.functions import Length
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.errors import Refusal
from clinic_app.jobs.models import Job, Lane, Priority
from clinic_app.jobs.services import enqueue, wake_worker
from clinic_app.records.bulk import insert, insert_values
from clinic_app.records.locks import lock_patients
from clinic_app.records.models import Note, Patient, Revision
from ml_engine.text import problem_with

READ_NOTE = "read_note"
RECENT = timedelta(days=14)


def is_recent(day: date) -> bool:
    return day >= timezone.localdate() - RECENT


@transaction.atomic
def add_note(*, actor: User, note: Note, text: str) -> Note:
    """Stores a note that someone is waiting to see. The same submission, sent again, is stored once."""
    if lock_patients([note.patient_id])[note.patient_id].in_error:
        raise Refusal("This patient is marked as entered in error, so a note here would raise no alert.")
    if note.submission and (first := Note.objects.filter(submission=note.submission).first()):
        sent_before = (first.patient_id, first.date, first.revisions.get(number=1).text)
        if sent_before == (note.patient_id, note.date, text):
            return first
        note.submission = None
    add_notes(actor=actor, drafts=[(note, text)], priority=Priority.INTERACTIVE)
    return note


@transaction.atomic
def add_notes(
    *, actor: User | None, drafts: Sequence[tuple[Note, str]], priority: Priority | None = None
) -> None:
    for _, text in drafts:
        check_text(text)
    patients = lock_patients({note.patient_id for note, _ in drafts})
    store_notes(actor, drafts, priority)
    insert(
        [audit.entry(actor, Event.RECORD_CREATED, patients[n.patient_id], note_id=n.pk) for n, _ in drafts]
    )


def store_notes(actor: User | None, drafts: Sequence[tuple[Note, str]], priority: Priority | None) -> None:
    """For a caller that has checked the texts, holds the patients' locks and writes the audit entries."""
    notes, saved_by = [note for note, _ in drafts], actor and actor.pk
    insert(notes)
    insert_values(
        Revision,
        [{"note_id": n.pk, "number": 1, "text": text, "saved_by_id": saved_by} for n, text in drafts],
    )
    follow_latest(notes)
    # Not by queue_reading, whose queries would be a third of an import's time.
    is_recent_day = cache(is_recent)
    jobs = [
        {
            "kind": READ_NOTE,
            "subject_id": n.pk,
            "size": len(text),
            "priority": int(urgency(priority, is_recent_day(n.date))),
        }
        for n, text in sorted(drafts, key=lambda draft: draft[0].date, reverse=True)
    ]
    insert_values(Job, jobs)
    transaction.on_commit(partial(wake_worker, Lane.NOTES))


@transaction.atomic
def edit_note(*, actor: User | None, note: Note, text: str, seen_version: int, fields: list[str]) -> None:
    """Saves the named fields; changed text becomes the next revision."""
    check_text(text)
    lock_patients([note.patient_id])
    note.advance_from(seen_version)
    if text != note.current_revision().text:
        note.revision_number += 1
        note.revisions.create(number=note.revision_number, text=text, saved_by=actor)
    note.save(update_fields={*fields, "revision_number"} - {"text"})
    audit.record(
        actor,
        Event.RECORD_EDITED,
        note.patient,
        note_id=note.pk,
        revision=note.revision_number,
        fields=fields,
    )
    announce_change([note])


def check_text(text: str) -> None:
    if problem := problem_with(text):
        raise Refusal(problem)


def announce_change(notes: Sequence[Note], priority: Priority | None = Priority.INTERACTIVE) -> None:
    """Brings up to date what is derived from notes: each patient's latest note now, findings by a job."""
    follow_latest(notes)
    queue_reading([note.pk for note in notes], priority)


def follow_latest(notes: Sequence[Note]) -> None:
    latest = Note.objects.filter(patient=OuterRef("pk"), in_error=False).order_by("-date", "-id")
    patients = Patient.objects.filter(pk__in={note.patient_id for note in notes})
    patients.update(
        latest_note=Subquery(latest.values("pk")[:1]), latest_note_date=Subquery(latest.values("date")[:1])
    )


def urgency(given: Priority | None, recent: bool) -> Priority:
    return given if given is not None else Priority.RECENT if recent else Priority.BACKLOG


def queue_reading(note_ids: Iterable[int], priority: Priority | None = None) -> None:
    """With no priority given, notes that can still raise an alert go first, and then the newest."""
    current = Revision.objects.filter(note__in=note_ids, number=F("note__revision_number"))
    sizes: dict[Priority, dict[int, int]] = defaultdict(dict)
    for note_id, day, size in current.order_by("-note__date").values_list(
        "note", "note__date", Length("text")
    ):
        sizes[urgency(priority, is_recent(day))][note_id] = size
    for each, sizes_of_notes in sizes.items():
        enqueue(READ_NOTE, sizes_of_notes, each)
