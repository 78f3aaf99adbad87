"""Checks on a record that someone has entered. Each error names the field that is at fault."""

from datetime import date

from django.core.exceptions import ValidationError

from clinic_app.records import icd
from clinic_app.records.models import Diagnosis, Note, Patient, Visit

# An imported patient may lack these, but nobody enters a patient without them, or removes them.
IDENTIFIERS = ("family_name", "birth_date")


def check_death_date(born: date | None, died: date | None) -> None:
    if born and died and died < born:
        raise ValidationError({"death_date": "This is before the date of birth."})


def check_born_by(patient: Patient, day: date | None, field: str) -> None:
    if patient.birth_date and day and day < patient.birth_date:
        raise ValidationError({field: "This is before the patient was born."})


def check_visit_of(entry: Diagnosis | Note, visit: Visit | None) -> None:
    if visit and (visit.patient_id != entry.patient_id or visit.in_error):
        raise ValidationError({"visit": "This patient has no such visit."})


def checked_code(system: str, typed: str) -> str:
    """The code as it is stored. Only ICD codes have a shape to check."""
    if system not in icd.SHAPES:
        return typed
    if code := icd.normalised(system, typed):
        return code
    raise ValidationError({"code": f"{typed} is not the shape of an {Diagnosis.System(system).label} code."})
