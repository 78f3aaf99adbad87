"""Emergency access: granted at once, for a stated reason and a short time, and reviewed afterwards."""

from datetime import date, timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.audit import log as audit
from clinic_app.audit.models import AuditEntry, Event
from clinic_app.core.errors import Refusal, Stale
from clinic_app.records.locks import lock_patients
from clinic_app.records.models import EmergencyAccess, Patient, searchable

HOURS = 4
MAX_MISSES_AN_HOUR = 10


def identify(*, actor: User, who: str, birth_date: date | None) -> Patient:
    """By date of birth with a record number or family name. It offers no list to browse."""
    misses = AuditEntry.objects.filter(user=actor, event=Event.EMERGENCY_ACCESS_REFUSED)
    if misses.filter(at__gt=timezone.now() - timedelta(hours=1)).count() >= MAX_MISSES_AN_HOUR:
        raise Refusal("Too many attempts have matched nobody. Ring the patient's team, or ask a colleague.")
    born_then = Patient.objects.filter(synthetic=actor.synthetic, in_error=False, birth_date=birth_date)
    found = list(born_then.filter(number__iexact=who))
    if not found and birth_date:
        found = [each for each in born_then if searchable(each.family_name) == searchable(who)]
    if len(found) != 1:
        audit.record(actor, Event.EMERGENCY_ACCESS_REFUSED)
        raise Refusal("No one patient has these details. Check them, and use the record number if you can.")
    return found[0]


@transaction.atomic
def open_access(*, actor: User, patient: Patient, reason: str) -> EmergencyAccess:
    lock_patients([patient.pk])
    expires_at = timezone.now() + timedelta(hours=HOURS)
    access = EmergencyAccess.objects.create(patient=patient, user=actor, reason=reason, expires_at=expires_at)
    audit.record(actor, Event.EMERGENCY_ACCESS_OPENED, patient, access_id=access.pk)
    return access


@transaction.atomic
def end_access(*, actor: User, holder: User, patient: Patient) -> None:
    now = timezone.now()
    if patient.emergency_accesses.filter(user=holder, expires_at__gt=now).update(expires_at=now):
        audit.record(actor, Event.EMERGENCY_ACCESS_ENDED, patient, user=holder.username)


def accesses_known_to(actor: User) -> QuerySet[EmergencyAccess]:
    accesses = EmergencyAccess.objects.filter(user__synthetic=actor.synthetic)
    return accesses.select_related("patient", "user", "reviewed_by")


@transaction.atomic
def review_access(*, actor: User, access: EmergencyAccess, verdict: str) -> None:
    if verdict not in EmergencyAccess.Verdict.values:
        raise Refusal("Say whether it was justified.")
    if access.user == actor:
        raise Refusal("Another administrator must review your own emergency access.")
    unreviewed = EmergencyAccess.objects.filter(pk=access.pk, verdict="")
    if not unreviewed.update(verdict=verdict, reviewed_by=actor, reviewed_at=timezone.now()):
        raise Stale("Someone has already reviewed this.")
    audit.record(actor, Event.EMERGENCY_ACCESS_REVIEWED, access.patient, access_id=access.pk, verdict=verdict)
    if verdict == EmergencyAccess.Verdict.NOT_JUSTIFIED:
        end_access(actor=actor, holder=access.user, patient=access.patient)
