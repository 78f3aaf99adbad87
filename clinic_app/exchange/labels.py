"""Importing a file of labels: finding the note that each line is about, by our id or by its source's."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO

from django.db import transaction

from clinic_app.accounts.models import User
from clinic_app.annotation.datasets import lock_split, trainable_patients
from clinic_app.annotation.importing import Importer, Line, parse_line
from clinic_app.annotation.models import Project
from clinic_app.annotation.projects import MOST_NOTES, lock_project
from clinic_app.annotation.scope import about, patients_labelled_by
from clinic_app.annotation.vocabulary import SYNDROME_LABELS, check_spans
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.errors import Refusal
from clinic_app.exchange.models import Link
from clinic_app.records.models import Revision
from clinic_app.vocabulary.selectors import all_factors

MOST_BYTES = 30 * 2**20
PROBLEMS_SHOWN = 5


class Problems(list[str]):
    @contextmanager
    def on_line(self, number: int) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self.append(f"Line {number}: {refusal}")

    def refuse_any(self) -> None:
        if self:
            more = f" And {len(self) - PROBLEMS_SHOWN:,} more." if len(self) > PROBLEMS_SHOWN else ""
            raise Refusal(f"Nothing was imported. {' '.join(self[:PROBLEMS_SHOWN])}{more}")


def import_labels(*, actor: User, file: IO[bytes], project: Project | None = None) -> dict[str, int | None]:
    """Stores the labels as the actor's, in a new training project unless one is given."""
    problems, known = Problems(), {*all_factors(actor.synthetic), *SYNDROME_LABELS}
    lines = read_lines(file, problems)
    candidates = revisions_by_id(actor, {line.id for line in lines.values()})
    matched: dict[int, tuple[int, Revision]] = {}
    for number, line in lines.items():
        with problems.on_line(number):
            revision = revision_of(line, candidates[line.id])
            check_spans(line.labels.spans, revision.text, known)
            if matched.setdefault(revision.note_id, (number, revision))[0] != number:
                raise Refusal(f"The same note is on line {matched[revision.note_id][0]}.")
    problems.refuse_any()

    patient_ids = {revision.note.patient_id for _, revision in matched.values()}
    with transaction.atomic():
        lock_split(actor.synthetic)
        target = project or Project.objects.create(
            name="Imported labels", synthetic=actor.synthetic, created_by=actor
        )
        lock_project(target)
        trainable = (
            trainable_patients(actor.synthetic).filter(pk__in=patient_ids).values_list("pk", flat=True)
        )
        importer = Importer(actor, target, list(matched), set(trainable))
        for number, revision in matched.values():
            with problems.on_line(number):
                importer.take(revision, lines[number])
        problems.refuse_any()
        importer.finish()
        if not project and not importer.added:
            target.delete()
        audit.record_reads(actor, Event.LABELS_IMPORTED, patient_ids, project_id=target.pk)
    return {"project": target.pk, **importer.counts}


def read_lines(file: IO[bytes], problems: Problems) -> dict[int, Line]:
    if len(content := file.read(MOST_BYTES + 1)) > MOST_BYTES:
        raise Refusal(f"The file is over {MOST_BYTES >> 20} MB. Split it.")
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeError as error:
        raise Refusal("The file is not text in UTF-8.") from error
    numbered = [(number, line) for number, line in enumerate(text.split("\n"), start=1) if line.strip()]
    if not 0 < len(numbered) <= MOST_NOTES:
        raise Refusal(f"The file has {len(numbered):,} lines. It may have from 1 to {MOST_NOTES:,}.")
    lines = {}
    for number, line in numbered:
        with problems.on_line(number):
            lines[number] = parse_line(line)
    return lines


def revisions_by_id(actor: User, ids: Iterable[str]) -> dict[str, list[Revision]]:
    """Every revision, oldest first, of each note that an id could mean."""
    meanings = defaultdict(set)
    ours = [(each, int(each)) for each in ids if each.isdecimal() and len(each) < 19]
    for key, note_id in [
        *ours,
        *Link.objects.filter(kind="notes", key__in=ids).values_list("key", "record_id"),
    ]:
        meanings[note_id].add(key)
    revisions = Revision.objects.filter(about(patients_labelled_by(actor), "note"), note__in=meanings)
    found = defaultdict(list)
    for revision in revisions.select_related("note").order_by("pk"):
        for key in meanings[revision.note_id]:
            found[key].append(revision)
    return found


def revision_of(line: Line, candidates: list[Revision]) -> Revision:
    if not candidates:
        raise Refusal("No note that you can label has this id.")
    by_note = {each.note_id: each for each in candidates if line.text in (None, each.text)}
    match list(by_note.values()):
        case []:
            raise Refusal("The text is not that of the note with this id.")
        case [only] if line.text is not None or only.number == 1:
            return only
        case [_]:
            raise Refusal("The note has been edited. Add the `text` that was labelled.")
    raise Refusal("The id could mean more than one note. Add the note's `text`.")
