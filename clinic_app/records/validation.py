"""Checks on a record that someone has entered. Each error names the field that is at fault."""

from collections.abc import Collection

from django.core.exceptions import ValidationError

from clinic_app.records import icd
from clinic_app.records.models import Diagnosis, Note, Patient, Visit

# An imported patient may lack these, but nobody enters a patient without them, or removes them.
IDENTIFIERS = ("family_name", "birth_date")


def check_patient(patient: Patient, edited: Collection[str]) -> None:
    if removed := [name for name in IDENTIFIERS if name in edited and not getattr(patient, name)]:
        raise ValidationError(dict.fromkeys(removed, "This cannot be removed."))
    if patient.birth_date and patient.death_date and patient.death_date < patient.birth_date:
        raise ValidationError({"death_date": "This is before the date of birth."})


def check_entry(entry: Visit | Diagnosis | Note, edited: Collection[str] | None = None) -> None:
    """`edited` is None for a new entry. A diagnosis's code is put in the form in which codes are stored."""

    def touches(*names: str) -> bool:
        return edited is None or any(name in edited for name in names)

    dated_by, born = "start" if isinstance(entry, Visit) else "date", entry.patient.birth_date
    if born and getattr(entry, dated_by) < born:
        raise ValidationError({dated_by: "This is before the patient was born."})
    if isinstance(entry, Visit):
        entry.validate_constraints()
    elif entry.visit_id and touches("visit", "visit_id"):
        check_visit_of(entry.patient, entry.visit_id)
    if isinstance(entry, Diagnosis) and entry.system in Diagnosis.System.values and touches("system", "code"):
        entry.code = checked_code(entry.system, entry.code)


def check_visit_of(patient: Patient, visit_id: int) -> None:
    if not patient.visits.filter(pk=visit_id, in_error=False).exists():
        raise ValidationError({"visit": "This patient has no such visit."})


def checked_code(system: str, typed: str) -> str:
    if code := icd.normalised(system, typed):
        return code
    raise ValidationError(
        {"code": f"{typed} is not the shape of a code in {Diagnosis.System(system).label}."}
    )
