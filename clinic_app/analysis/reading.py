"""Running the reader on stored notes."""

from django.db import transaction
from django.db.models import F, QuerySet

from clinic_app.analysis.active import active_reader
from clinic_app.analysis.evidence import evidence_in
from clinic_app.analysis.findings import rewrite_findings
from clinic_app.analysis.histories import histories_of
from clinic_app.analysis.models import Reading
from clinic_app.records.locks import lock_patients
from clinic_app.records.models import Note, Revision
from clinic_app.vocabulary.services import begin_reading
from ml_engine.functioning.estimate import Cohort
from ml_engine.reader import Reader
from ml_engine.text.language import is_foreign


def current_revisions() -> QuerySet[Revision]:
    return Revision.objects.filter(number=F("note__revision_number"))


def read_notes(note_ids: list[int]) -> None:
    """Reads the notes that the active model has not read, and refreshes the findings of them all."""
    worlds = Note.objects.filter(pk__in=note_ids).values_list("pk", "patient__synthetic")
    for synthetic in {synthetic for _, synthetic in worlds}:
        read_in_clinic(synthetic, [pk for pk, world in worlds if world == synthetic])


def read_in_clinic(synthetic: bool, note_ids: list[int]) -> None:
    reader = active_reader(synthetic)
    revisions = list(current_revisions().filter(note__in=note_ids).select_related("note"))
    earlier = Reading.objects.in_bulk([revision.pk for revision in revisions])
    up_to_date = {pk: reading for pk, reading in earlier.items() if reading.model_version == reader.version}
    fresh = read_revisions(reader, [each for each in revisions if each.pk not in up_to_date], synthetic)

    with transaction.atomic():
        patients = lock_patients({revision.note.patient_id for revision in revisions})
        Reading.objects.bulk_create(
            fresh,
            update_conflicts=True,
            unique_fields=["revision"],
            update_fields=["model_version", "output", "functioning", "read_at"],
        )
        readings = up_to_date | {reading.pk: reading for reading in fresh}
        # Loaded again under the lock: a note may have been edited meanwhile, and then has its own job.
        notes = Note.objects.in_bulk(note_ids)
        edited: list[Reading] = []
        reread: list[Reading] = []
        for revision in revisions:
            note = revision.note = notes[revision.note_id]
            note.patient = patients[note.patient_id]
            if note.revision_number == revision.number:
                readings[revision.pk].revision = revision
                only_the_model_changed = (
                    revision.pk in earlier.keys() - up_to_date.keys() and not note.in_error
                )
                (reread if only_the_model_changed else edited).append(readings[revision.pk])
        rewrite_findings(edited)
        # A new model's opinion alone must not take an alert off anyone's screen.
        rewrite_findings(reread, may_withdraw=False)


def read_revisions(reader: Reader, revisions: list[Revision], synthetic: bool) -> list[Reading]:
    prose, forms, unreadable = [], [], []
    for revision in revisions:
        if revision.note.is_form:
            forms.append(revision)
        elif (revision.note.has_no_text and revision.number == 1) or is_foreign(revision.text):
            unreadable.append(Reading(revision=revision, model_version=reader.version, output=None))
        else:
            prose.append(revision)
    cohorts = cohorts_of(reader, prose + forms, synthetic)
    analyses = reader.read([each.text for each in prose], cohorts[: len(prose)])
    analyses += reader.read_forms([each.text for each in forms], cohorts[len(prose) :])
    retired = begin_reading(synthetic, reader.version, reader.classifier.site_codes)
    return unreadable + [
        Reading.of(
            revision,
            reader.version,
            [each for each in evidence_in(analysis) if each.code not in retired],
            analysis.functioning,
        )
        for revision, analysis in zip(prose + forms, analyses, strict=True)
    ]


def cohorts_of(reader: Reader, revisions: list[Revision], synthetic: bool) -> list[Cohort]:
    """Empty under the day-one estimate, which is the same for everyone."""
    if not (model := reader.functioning):
        return []
    histories = histories_of({each.note.patient_id for each in revisions}, synthetic)
    return [histories[each.note.patient_id].cohort_on(each.note.date, model.criteria) for each in revisions]
