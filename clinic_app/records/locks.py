from collections.abc import Iterable

from clinic_app.records.models import Patient


def lock_patients(ids: Iterable[int]) -> dict[int, Patient]:
    """The one lock that every writer to a patient's record takes first, in id order to rule out deadlock."""
    patients = Patient.objects.filter(pk__in=ids).order_by("pk").select_for_update(no_key=True)
    return {patient.pk: patient for patient in patients}
