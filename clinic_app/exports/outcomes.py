"""Notes with what was found in them, such that "not read" cannot be taken for "nothing found"."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.db.models import F, QuerySet

from clinic_app.analysis.models import Summary, Verdict
from clinic_app.analysis.selectors import IS_READ, Progress, progress_of
from clinic_app.records.models import Note
from ml_engine.codebook import Assertion
from ml_engine.codebook.suicidality import Status, Suicidality, suicidality_of

# Who stands behind a finding, by the verdict of its correction.
SOURCES: dict[str | None, str] = {None: "model", Verdict.CONFIRMED: "confirmed", Verdict.ADDED: "added"}
GRAVITY = list(Assertion)


@dataclass(slots=True)
class Outcome:
    note: Note
    progress: Progress
    # Both are None unless the note has been read.
    model_version: str | None = None
    findings: list[Any] | None = None

    @property
    def suicidality(self) -> Suicidality | None:
        return None if self.findings is None else suicidality_of({self.note.summary.suicidality_code})

    @property
    def suicidality_level(self) -> int | None:
        """0 only for a denial: a question that was not asked or not written down has no answer."""
        found = self.suicidality
        return found.level if found and found.status in (Status.PRESENT, Status.DENIED) else None

    @property
    def stated_gaf(self) -> int | None:
        return None if self.findings is None else self.note.summary.stated_gaf

    @property
    def estimate(self) -> Summary | None:
        """The summary, if functioning has been estimated."""
        return self.note.summary if self.findings is not None and self.note.summary.estimator else None

    @property
    def severe_probability(self) -> float | None:
        return self.estimate.severe_probability if self.estimate else None

    def by_concept(self) -> dict[str, Any]:
        """The finding that stands for each concept: of a syndrome's mentions, the gravest."""
        gravest_last = sorted(self.findings or (), key=lambda each: -GRAVITY.index(each.assertion))
        return {each.code: each for each in gravest_last}


def outcomes_of(notes: QuerySet[Note], findings: QuerySet[Any]) -> list[Outcome]:
    """`findings` may be models or named rows, as long as they have `note_id`."""
    listed = list(notes.select_related("summary").order_by("patient", "date", "pk"))
    progress = progress_of(listed)
    by_note = defaultdict(list)
    for finding in findings.filter(note__in=notes):
        by_note[finding.note_id].append(finding)
    # Asked again: a note edited since the first query has no findings now, and must not pass for empty.
    still_read = notes.filter(IS_READ, revisions__number=F("revision_number"))
    models = {
        (pk, revision): model
        for pk, revision, model in still_read.values_list(
            "pk", "revision_number", "revisions__reading__model_version"
        )
    }

    def outcome(note: Note) -> Outcome:
        if progress[note.pk] != Progress.READ:
            return Outcome(note, progress[note.pk])
        if model := models.get((note.pk, note.revision_number)):
            return Outcome(note, Progress.READ, model, by_note[note.pk])
        return Outcome(note, Progress.WAITING)

    return [outcome(note) for note in listed]
