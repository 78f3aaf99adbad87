"""Reading records. Everything a user is shown starts from `patients_visible_to`."""

from collections.abc import Iterable
from datetime import date

from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.accounts.roles import Can
from clinic_app.records import icd
from clinic_app.records.models import Diagnosis, EmergencyAccess, Patient, TeamPeriod

# The periods that make up a team's open caseload. Nobody who has died or left is in one.
IN_CARE = Q(end=None, responsible=True, patient__death_date=None, patient__in_error=False)


def sealed_from(actor: User) -> QuerySet[Patient]:
    """The restricted records for which the actor is not named. They are few, and have their own index."""
    return Patient.objects.filter(restricted=True).exclude(pk__in=actor.named_for.values("patient"))


def periods_seen_by(actor: User) -> QuerySet[TeamPeriod]:
    if Can.VIEW_CHART not in actor.abilities:
        return TeamPeriod.objects.none()
    periods = TeamPeriod.objects.filter(team__in=actor.team_ids, responsible=True)
    return periods.exclude(patient__in=sealed_from(actor))


def patients_visible_to(actor: User) -> QuerySet[Patient]:
    """Those with one of the actor's teams, and those whom such a team was the last to see.

    Emergency access is not counted: it opens one patient's pages, and no list, export or queue.
    """
    periods = periods_seen_by(actor).filter(patient=OuterRef("pk"))
    return Patient.objects.filter(Exists(periods), synthetic=actor.synthetic)


def emergency_accesses_of(actor: User) -> QuerySet[EmergencyAccess]:
    """Those that are open now."""
    if Can.OPEN_IN_EMERGENCY not in actor.abilities:
        return EmergencyAccess.objects.none()
    accesses = actor.emergency_accesses.filter(expires_at__gt=timezone.now(), patient__in_error=False)
    return accesses.select_related("patient").order_by("-expires_at")


def care_teams(path: str = "periods") -> Prefetch:
    """Prefetches `patient.care`: the responsible periods, with their teams and people."""
    periods = TeamPeriod.objects.filter(responsible=True).select_related("team__duty_clinician", "keyworker")
    return Prefetch(path, periods.order_by("start", "id"), to_attr="care")


def main_diagnoses(patient_ids: Iterable[int]) -> dict[int, Diagnosis]:
    """Each patient's latest primary diagnosis; failing that, the latest psychiatric one; else the latest."""

    def standing(each: Diagnosis) -> tuple[bool, bool, date, int]:
        primary = each.rank == Diagnosis.Rank.PRIMARY
        return primary, primary or bool(icd.name_of(each.system, each.code)), each.date, each.pk

    diagnoses = Diagnosis.objects.filter(patient__in=patient_ids, in_error=False)
    return {diagnosis.patient_id: diagnosis for diagnosis in sorted(diagnoses, key=standing)}
