"""Who is in crisis now or has just been discharged. Unlike the list beside it, this is up to the minute."""

from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.crisis.models import CrisisList, Score
from clinic_app.crisis.selectors import open_periods, site_of
from clinic_app.records.bulk import among
from clinic_app.records.models import TeamPeriod, Visit, spelled
from clinic_app.records.selectors import sealed_from
from ml_engine.crisis.calendar import JUST_DISCHARGED, WEEK


@dataclass(slots=True)
class Acute:
    patient_id: int
    event: str
    day: date
    visit_id: int | None = None
    is_discharged: bool = False
    is_since_list: bool = False

    @property
    def words(self) -> str:
        return f"{self.event} {spelled(self.day)}" if self.visit_id else self.event


def caseload_of(crisis_list: CrisisList, actor: User) -> QuerySet[TeamPeriod]:
    return open_periods().filter(team=crisis_list.team_id).exclude(patient__in=sealed_from(actor))


def acute_patients(crisis_list: CrisisList, actor: User) -> dict[int, Acute]:
    """Each patient's most pressing news, the latest first."""
    today, definition = timezone.localdate(), site_of(crisis_list.team.synthetic).definition
    with_team = Exists(caseload_of(crisis_list, actor).filter(patient=OuterRef("patient")))
    is_current = Q(start__gt=today - timedelta(WEEK)) | Q(end__gt=today - timedelta(JUST_DISCHARGED))
    visits = Visit.objects.filter(
        Q(among("pk", crisis_list.crisis_visits)) | Q(pk__gt=crisis_list.last_visit_id),
        is_current | Q(kind=Visit.Kind.INPATIENT, end=None),
        with_team,
        kind__in=[Visit.Kind.INPATIENT, Visit.Kind.EMERGENCY, Visit.Kind.CRISIS],
        start__lte=today,
        in_error=False,
    ).exclude(attended=False)

    news = []
    for pk, patient, kind, service, start, end in visits.values_list(
        "pk", "patient", "kind", "service", "start", "end"
    ):
        is_new = pk > crisis_list.last_visit_id
        if is_new and not definition.counts_visit(kind, service):
            continue
        is_since = is_new and start >= crisis_list.date
        if kind != Visit.Kind.INPATIENT:
            news.append(
                (False, Acute(patient, f"{kind.capitalize()} contact", start, pk, is_since_list=is_since))
            )
        elif end and end <= today:
            news.append((False, Acute(patient, "Discharged", end, pk, True, is_since)))
        else:
            news.append((True, Acute(patient, "In hospital since", start, pk, False, is_since)))
    found = {each.patient_id: each for _, each in sorted(news, key=lambda pair: (pair[0], pair[1].day))}

    # Such as a suicide-related intervention, which is no visit.
    unscored = crisis_list.scores.filter(with_team, standing=Score.Standing.IN_CRISIS)
    undated = f"In crisis in the week to {spelled(crisis_list.date)}"
    for patient in unscored.values_list("patient", flat=True):
        found.setdefault(patient, Acute(patient, undated, date.min))
    return dict(sorted(found.items(), key=lambda pair: pair[1].day, reverse=True))
