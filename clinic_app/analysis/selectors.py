"""Reading findings. A note that is waiting, failed or in error contributes none."""

from collections.abc import Iterable, Sequence
from enum import StrEnum, auto

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from clinic_app.analysis.models import Finding, Summary
from clinic_app.jobs.models import Job
from clinic_app.records.models import Note, Patient
from clinic_app.records.notes import READ_NOTE

# Short stock phrases ("Denies SI.") recur without anyone having copied them.
COPIED_MIN_WORDS = 8
MAX_COUNTED = 10_000
IS_READ = Q(summary__revision_number=F("revision_number"), summary__is_readable=True)


class Progress(StrEnum):
    READ = auto()
    WAITING = auto()
    FAILED = auto()
    UNREADABLE = auto()  # A scan, or not in English.


def upheld_findings() -> QuerySet[Finding]:
    return Finding.objects.filter(
        rejected=False, note__in_error=False, revision_number=F("note__revision_number")
    )


def summary_of(note: Note) -> Summary | None:
    return note.summary if stored_progress(note) == Progress.READ else None


def stored_progress(note: Note) -> Progress:
    summary = getattr(note, "summary", None)
    if not summary or summary.revision_number != note.revision_number:
        return Progress.WAITING
    return Progress.READ if summary.is_readable else Progress.UNREADABLE


def progress_of(notes: Iterable[Note]) -> dict[int, Progress]:
    """Select the notes with their summaries, and this takes one query at most."""
    progress = {note.pk: stored_progress(note) for note in notes}
    unread = [pk for pk, each in progress.items() if each == Progress.WAITING]
    failed = Job.objects.filter(kind=READ_NOTE, subject_id__in=unread, failed=True)
    return progress | dict.fromkeys(failed.values_list("subject_id", flat=True), Progress.FAILED)


def copied_from(patient_id: int, findings: Sequence[Finding]) -> dict[int, Note]:
    """For each finding whose sentence stands word for word in an earlier note: the first such note."""
    long_enough = [each for each in findings if len(each.quote.split()) >= COPIED_MIN_WORDS]
    same_words = upheld_findings().filter(
        patient=patient_id,
        code__in={each.code for each in long_enough},
        quote__in={each.quote for each in long_enough},
    )
    rows = same_words.order_by("-note__date", "-note").values_list("quote", "note", "note__date")
    earliest = {quote: (note_id, day) for quote, note_id, day in rows}
    first = {quote: Note(pk=pk, patient_id=patient_id, date=day) for quote, (pk, day) in earliest.items()}
    return {
        each.pk: source
        for each in long_enough
        if (source := first.get(each.quote)) and (source.date, source.pk) < (each.note.date, each.note_id)
    }


def count_unread(patients: QuerySet[Patient], *, failed: bool) -> int:
    """How many of these patients' notes are waiting, or have failed. It stops counting at MAX_COUNTED."""
    notes = Note.objects.filter(pk=OuterRef("subject_id"), patient__in=patients)
    return Job.objects.filter(Exists(notes), kind=READ_NOTE, failed=failed)[:MAX_COUNTED].count()
