"""Whose notes may be labelled, and by whom. Asked afresh each time, so a later opt-out takes hold at once."""

from typing import Any

from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.db.models.lookups import IsNull

from clinic_app.accounts.models import User
from clinic_app.annotation.models import Item, Project
from clinic_app.records.models import Note, Patient
from clinic_app.records.selectors import patients_visible_to

TAKING_PART = Q(research_opt_out=False, restricted=False, in_error=False)


def patients_of_clinic(synthetic: bool) -> QuerySet[Patient]:
    return Patient.objects.filter(TAKING_PART, synthetic=synthetic)


def patients_labelled_by(actor: User) -> QuerySet[Patient]:
    return patients_visible_to(actor).filter(TAKING_PART)


def drawn_for(purpose: str, synthetic: bool) -> QuerySet[Any, int]:
    """The ids of the patients with a note in such a project."""
    items = Item.objects.filter(project__synthetic=synthetic, project__purpose=purpose)
    return items.values_list("revision__note__patient", flat=True)


def readable_notes() -> QuerySet[Note]:
    return Note.objects.filter(in_error=False, has_no_text=False)


def about(patients: QuerySet[Patient], path: str = "revision__note") -> Q:
    """A filter for rows that lead by `path` to one of these patients' notes."""
    # Not EXISTS, which Postgres may turn into a walk through every patient. These rows are always the fewer.
    patient = Subquery(patients.filter(pk=OuterRef(f"{path}__patient")).values("pk")[:1])
    return Q(IsNull(patient, False), **{f"{path}__in_error": False})


def projects_known_to(actor: User) -> QuerySet[Project]:
    return Project.objects.filter(synthetic=actor.synthetic)


def items_visible_to(actor: User) -> QuerySet[Item]:
    return Item.objects.filter(about(patients_labelled_by(actor)))
