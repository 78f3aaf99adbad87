"""The clinic's rated notes, as training takes them."""

from datetime import date
from random import Random

from django.db.models import Case, F, Q, QuerySet, When
from django.db.models.functions import Coalesce
from django.utils import timezone

from clinic_app.analysis.histories import histories_of
from clinic_app.analysis.reading import current_revisions
from clinic_app.analysis.selectors import IS_READ
from clinic_app.annotation import datasets
from clinic_app.annotation.scope import patients_of_clinic
from clinic_app.records.models import Note, Patient, Visit
from ml_engine.functioning import is_severe
from ml_engine.functioning.cohorts import Criteria, History
from ml_engine.functioning.estimate import Cohort
from ml_engine.functioning.examples import Example, is_test_patient

NOTES_A_QUERY = 500


def rated_notes(synthetic: bool) -> QuerySet[Note]:
    """Each has a `gaf`: the one that it states, or else its visit's."""
    # An admission has one GAF and many notes, of which only the first day's go with it.
    is_of_its_day = Q(date=F("visit__start")) | ~Q(visit__kind=Visit.Kind.INPATIENT)
    of_visit = Case(When(is_of_its_day, visit__in_error=False, then="visit__gaf"))
    patients = patients_of_clinic(synthetic)
    notes = Note.objects.filter(IS_READ, patient__in=patients, in_error=False)
    return notes.annotate(gaf=Coalesce("summary__stated_gaf", of_visit)).filter(gaf__gt=0)


def examples_of(
    synthetic: bool, criteria: Criteria, *, most_notes: int, cohorts_only: bool, has_rival: bool
) -> list[Example]:
    """An expert's rating of a note comes before the GAF on record. Beyond `most_notes`, these are sampled."""
    on_record = list(rated_notes(synthetic).order_by("pk").values_list("pk", F("gaf")))
    ratings = dict(Random(0).sample(on_record, min(most_notes, len(on_record))))
    frozen = datasets.frozen_test_set(synthetic)
    labelled = [*datasets.training_notes(synthetic), *(frozen.notes if frozen else [])]
    by_experts = {each.note_id: each for each in labelled if each.labels["functioning"]["rating"]}
    ratings |= {pk: each.labels["functioning"]["rating"] for pk, each in by_experts.items()}
    held_out, today = datasets.held_out_patient_ids(synthetic), timezone.localdate()
    # The model in use may have learnt from a patient who has since been drawn for labelling, or merged.
    merges = Patient.objects.exclude(merged_into=None).values_list("pk", "merged_into")
    changed_sides = {each for each in held_out if not is_test_patient(each)} | {
        kept for pk, kept in merges if not is_test_patient(pk) and (is_test_patient(kept) or kept in held_out)
    }

    examples, note_ids = [], sorted(ratings)
    for first in range(0, len(note_ids), NOTES_A_QUERY):
        revisions = (
            current_revisions().filter(note__in=note_ids[first : first + NOTES_A_QUERY]).order_by("note")
        )
        rows = list(revisions.values_list("note", "note__patient", "note__date", "note__is_form", "text"))
        histories = histories_of({patient for _, patient, *_ in rows}, synthetic)
        for pk, patient, day, is_form, text in rows:
            history = histories[patient]
            may_have_taught = has_rival and patient in changed_sides
            if may_have_taught or (cohorts_only and history.cohort_on(today, criteria) == Cohort.GENERAL):
                continue
            example = Example(
                patient,
                by_experts[pk].text if pk in by_experts else text,
                is_severe(ratings[pk]),
                is_test=is_test_patient(patient) or patient in held_out,
                is_form=is_form,
                cohort=history.cohort_on(day, criteria),
                teaches=model_taught(history, day, criteria, today),
            )
            examples.append(example)
    return examples


def model_taught(history: History, day: date, criteria: Criteria, today: date) -> Cohort | None:
    """The general model before any first diagnosis, then the disease's if the patient joins its cohort."""
    if not history.is_diagnosed(day):
        return Cohort.GENERAL
    cohort = history.cohort_on(day, criteria, known_by=today)
    return None if cohort == Cohort.GENERAL else cohort
