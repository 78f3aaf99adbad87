"""Limiting a record to named staff."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Q, QuerySet

from clinic_app.accounts.models import User
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.errors import Refusal
from clinic_app.records.locks import lock_patients
from clinic_app.records.models import NamedStaff, Patient


def nameable_for(patient: Patient) -> QuerySet[User]:
    """Anyone who reads charts, so that a new team's staff can be named ahead of a transfer."""
    readers = User.objects.filter(Q(is_clinician=True) | Q(is_expert=True))
    return readers.filter(is_active=True, synthetic=patient.synthetic)


def named_clinicians(patient: Patient) -> QuerySet[User]:
    """Those who can see a restricted record and act on its alerts: named, and in one of its teams."""
    teams = patient.periods.filter(responsible=True).values("team")
    named = User.objects.filter(named_for__patient=patient, teams__in=teams)
    return named.filter(is_active=True, is_clinician=True).distinct()


@transaction.atomic
def restrict(*, actor: User, patient: Patient, staff: Sequence[User], seen_version: int) -> None:
    """With nobody named, the restriction is lifted."""
    lock_patients([patient.pk])
    patient.advance_from(seen_version)
    patient.named_staff.all().delete()
    NamedStaff.objects.bulk_create(NamedStaff(patient=patient, user=user) for user in staff)
    if staff and not named_clinicians(patient).exists():
        raise Refusal("Name at least one clinician of the patient's teams, to receive their alerts.")
    Patient.objects.filter(pk=patient.pk).update(restricted=bool(staff))
    if staff:
        audit.record(actor, Event.RECORD_RESTRICTED, patient, to=[user.username for user in staff])
    else:
        audit.record(actor, Event.RESTRICTION_LIFTED, patient)
