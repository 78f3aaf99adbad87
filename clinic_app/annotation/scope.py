"""Whose notes may be labelled, and by whom. Asked afresh each time, so a later opt-out takes hold at once."""

from django.db.models import QuerySet

from clinic_app.accounts.models import User
from clinic_app.annotation.models import Item, Project
from clinic_app.records.models import Note, Patient
from clinic_app.records.selectors import patients_visible_to

TAKING_PART = {"research_opt_out": False, "in_error": False}


def patients_of_clinic(synthetic: bool) -> QuerySet[Patient]:
    return Patient.objects.filter(synthetic=synthetic, **TAKING_PART)


def patients_labelled_by(actor: User) -> QuerySet[Patient]:
    return patients_visible_to(actor).filter(**TAKING_PART)


def notes_of(patients: QuerySet[Patient]) -> QuerySet[Note]:
    return Note.objects.filter(patient__in=patients, in_error=False, has_no_text=False)


def about(patients: QuerySet[Patient], path: str = "revision") -> dict[str, object]:
    """A filter for rows that lead by `path` to a revision of one of these patients' notes."""
    return {f"{path}__note__patient__in": patients, f"{path}__note__in_error": False}


def projects_known_to(actor: User) -> QuerySet[Project]:
    return Project.objects.filter(synthetic=actor.synthetic)


def items_visible_to(actor: User) -> QuerySet[Item]:
    return Item.objects.filter(**about(patients_labelled_by(actor)))
