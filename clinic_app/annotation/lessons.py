"""Verdicts, labels and corrections as lessons, each with the patient whose words it holds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache
from typing import cast

from django.db.models import F, Min, QuerySet

from clinic_app.analysis.concepts import GAF
from clinic_app.analysis.findings import corrections_by_note
from clinic_app.analysis.models import Correction, Verdict
from clinic_app.analysis.reading import current_revisions
from clinic_app.analysis.standing import standing_of
from clinic_app.annotation.labels import Span, label_of
from clinic_app.annotation.models import Occurrence, Sheet, SignVerdict
from clinic_app.annotation.scope import about
from clinic_app.annotation.sentences import Placed, sentences_of
from clinic_app.records.models import Patient
from clinic_app.vocabulary.models import SiteFactor
from ml_engine.codebook import FACTORS, SYNDROMES
from ml_engine.reader.labels import parts_of
from ml_engine.teaching import Lesson, Mark

Lessons = Iterator[tuple[int, Lesson]]
NOTES_AT_ONCE = 500


class Codebook:
    """A label says nothing of a factor that the site added after it was made."""

    def __init__(self, synthetic: bool) -> None:
        self.added = dict(SiteFactor.objects.filter(synthetic=synthetic).values_list("code", "added_at"))
        self.without = cache(frozenset([*FACTORS, *SYNDROMES, *self.added]).difference)

    def spoken_of(self, when: datetime, unless: Iterable[str] = ()) -> frozenset[str] | None:
        left_out = frozenset([*unless, *(code for code, added in self.added.items() if added > when)])
        return self.without(left_out) if left_out else None


def from_signs(patients: QuerySet[Patient], codebook: Codebook) -> Lessons:
    """A sign that only other patients' notes hold gives no lesson."""
    judged = Occurrence.objects.filter(about(patients), sign__verdict__isnull=False)
    firsts = Occurrence.objects.filter(pk__in=judged.values("sign").annotate(first=Min("pk")).values("first"))
    rows = firsts.select_related("sign__verdict").annotate(patient_id=F("revision__note__patient"))
    for each in rows.order_by("sign__verdict"):
        verdict = cast(SignVerdict, each.sign.verdict)
        places = {label: (start, end) for start, end, label in each.sign.suggestion}
        marks = tuple(Mark(*parts_of(label), places.get(label)) for label in verdict.labels)
        yield each.patient_id, Lesson(each.heading, each.text, marks, codebook.spoken_of(verdict.made_at))


def from_sheets(sheets: QuerySet[Sheet], codebook: Codebook) -> Lessons:
    """A factor need be marked only once a note, so the note's other sentences say nothing against it."""
    for sheet in sheets.iterator(NOTES_AT_ONCE):
        revision, spans = sheet.item.revision, sheet.labels.with_implied
        factors = [span.code for span in spans if span.code not in SYNDROMES]
        spoken_of = codebook.spoken_of(cast(datetime, sheet.finished_at), unless=factors)
        for sentence in sentences_of(revision):
            marks = tuple(mark_in(sentence, span) for span in spans if overlap(sentence, span))
            yield revision.note.patient_id, Lesson(sentence.heading, sentence.text, marks, spoken_of)


def from_corrections(patients: QuerySet[Patient]) -> Lessons:
    """A correction speaks only of its own concept: the clinician may not have looked at any other."""
    corrected = Correction.objects.filter(about(patients)).values("revision__note")
    revisions = list(current_revisions().filter(note__in=corrected).select_related("note").order_by("pk"))
    for at in range(0, len(revisions), NOTES_AT_ONCE):
        batch = revisions[at : at + NOTES_AT_ONCE]
        corrections = corrections_by_note([revision.note for revision in batch])
        for revision in batch:
            spans = defaultdict(list)
            for correction, each in standing_of(corrections[revision.note_id], revision).applied:
                if each.code != GAF:
                    is_upheld = correction.verdict != Verdict.REJECTED
                    spans[is_upheld].append(Span(each.start, each.end, label_of(each.code, each.assertion)))
            for sentence in sentences_of(revision):
                marks = tuple(mark_in(sentence, span) for span in spans[True] if overlap(sentence, span))
                rejected = frozenset(span.code for span in spans[False] if overlap(sentence, span))
                if marks or rejected:
                    yield revision.note.patient_id, Lesson(sentence.heading, sentence.text, marks, rejected)


def overlap(sentence: Placed, span: Span) -> bool:
    return span.start < sentence.end and sentence.start < span.end


def mark_in(sentence: Placed, span: Span) -> Mark:
    start, end = max(span.start, sentence.start), min(span.end, sentence.end)
    return Mark(*parts_of(span.label), (start - sentence.start, end - sentence.start))
