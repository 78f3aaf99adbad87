"""What labelling hands to validation and to training. No patient is ever on both sides."""

import json
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from clinic_app.annotation import lessons
from clinic_app.annotation.models import Project, Sheet, Survey, Taught
from clinic_app.annotation.scope import about, drawn_for, patients_of_clinic
from clinic_app.records.models import Patient
from ml_engine.teaching import Lesson


@dataclass(frozen=True)
class LabelledNote:
    item_id: int
    note_id: int
    patient_id: int
    revision_number: int
    is_form: bool
    text: str
    labels: dict[str, Any]  # As `analyze` writes them, with the expert's own `functioning.rating`.


@dataclass(frozen=True)
class FrozenSet:
    project_id: int
    name: str
    frozen_at: datetime
    notes: list[LabelledNote]

    @property
    def digest(self) -> str:
        """Changes when a note leaves the set, as it does when its patient opts out."""
        return sha256(json.dumps([(each.item_id, each.labels) for each in self.notes]).encode()).hexdigest()


@dataclass(frozen=True)
class TrainingSet:
    from_signs: list[Lesson]
    from_notes: list[Lesson]
    from_corrections: list[Lesson]

    @property
    def lessons(self) -> list[Lesson]:
        return [*self.from_corrections, *self.from_notes, *self.from_signs]


def frozen_project(synthetic: bool) -> Project | None:
    return Project.objects.filter(synthetic=synthetic).exclude(frozen_at=None).order_by("frozen_at").last()


def frozen_test_set(synthetic: bool) -> FrozenSet | None:
    """The clinic's latest, without the notes of those who have since opted out.

    A merge can show that a test patient has taught the reader under another number. They leave it too.
    """
    project = frozen_project(synthetic)
    if not project or not project.frozen_at:
        return None
    sheets = measured_sheets(project)
    return FrozenSet(project.pk, project.name, project.frozen_at, [labelled(each) for each in sheets])


def measured_sheets(project: Project) -> QuerySet[Sheet]:
    untaught = patients_of_clinic(project.synthetic).exclude(pk__in=Taught.objects.values("patient"))
    return final_sheets(untaught).filter(item__project=project)


def held_out_patient_ids(synthetic: bool) -> set[int]:
    """Everyone who has been drawn for a test set, frozen or not. Nothing of theirs may train any model."""
    return set(drawn_for(Project.Purpose.TEST, synthetic))


def trainable_patients(synthetic: bool) -> QuerySet[Patient]:
    return patients_of_clinic(synthetic).exclude(pk__in=drawn_for(Project.Purpose.TEST, synthetic))


def training_notes(synthetic: bool) -> list[LabelledNote]:
    """The settled notes of the training projects."""
    return [labelled(each) for each in final_sheets(trainable_patients(synthetic))]


def take_training_set(synthetic: bool) -> TrainingSet:
    """Everything there is to learn from. Its patients are recorded, so that no later test set draws them."""
    patients, codebook = trainable_patients(synthetic), lessons.Codebook(synthetic)
    sources = [
        list(lessons.from_signs(patients, codebook)),
        list(lessons.from_sheets(final_sheets(patients), codebook)),
        list(lessons.from_corrections(patients)),
    ]
    taught = keep_for_training(synthetic, {patient_id for source in sources for patient_id, _ in source})
    return TrainingSet(*([lesson for each, lesson in source if each in taught] for source in sources))


@transaction.atomic
def keep_for_training(synthetic: bool, patient_ids: set[int]) -> set[int]:
    """Bars these patients from later test sets, and returns them less any who are in one already."""
    lock_split(synthetic)
    kept = patient_ids - held_out_patient_ids(synthetic)
    known = set(Taught.objects.values_list("patient", flat=True))
    Taught.objects.bulk_create(Taught(patient_id=each) for each in kept - known)
    return kept


def lock_split(synthetic: bool) -> None:
    """Whoever puts a patient on either side takes this first."""
    Survey.objects.select_for_update(no_key=True).get_or_create(synthetic=synthetic)


def final_sheets(patients: QuerySet[Patient]) -> QuerySet[Sheet]:
    sheets = Sheet.objects.filter(about(patients, "item__revision__note"), is_final=True)
    return sheets.select_related("item__revision__note").order_by("item")


def labelled(sheet: Sheet) -> LabelledNote:
    revision = sheet.item.revision
    note = revision.note
    return LabelledNote(
        sheet.item_id,
        note.pk,
        note.patient_id,
        revision.number,
        note.is_form,
        revision.text,
        sheet.labels.as_json(),
    )
