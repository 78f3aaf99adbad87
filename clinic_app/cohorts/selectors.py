"""Whom research may cover, and what each user may see of it."""

from collections.abc import Iterable

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.cohorts.models import Analysis, Cohort, RowGrant
from clinic_app.jobs.models import Job
from clinic_app.records.models import Note, Patient, TeamPeriod
from clinic_app.records.notes import READ_NOTE

ANALYSE = "analyse_cohort"
OPEN_TO_RESEARCH = Q(research_opt_out=False, restricted=False, in_error=False)


def population(team_ids: Iterable[int]) -> QuerySet[Patient]:
    """Those whom the teams have or were the last to see. A team is wholly real or wholly synthetic."""
    periods = TeamPeriod.objects.filter(team__in=team_ids, responsible=True, patient=OuterRef("pk"))
    return Patient.objects.filter(Exists(periods), OPEN_TO_RESEARCH)


def in_care(patients: QuerySet[Patient]) -> QuerySet[Patient]:
    is_open = Q(end=None) | Q(end__gt=timezone.localdate())
    periods = TeamPeriod.objects.filter(is_open, patient=OuterRef("pk"))
    return patients.filter(Exists(periods), death_date=None, in_error=False)


def has_unread_notes(patients: QuerySet[Patient]) -> bool:
    """Whether any is waiting or has failed."""
    notes = Note.objects.filter(pk=OuterRef("subject_id"), patient__in=patients)
    return Job.objects.filter(Exists(notes), kind=READ_NOTE).exists()


def cohorts_known_to(actor: User) -> QuerySet[Cohort]:
    """Researchers share definitions, and each counts them among their own teams' patients."""
    return Cohort.objects.filter(owner__synthetic=actor.synthetic).select_related("owner")


def recruiting_from(actor: User) -> QuerySet[Cohort]:
    colleagues = User.objects.filter(teams__in=actor.team_ids, is_active=True, is_researcher=True)
    return cohorts_known_to(actor).filter(recruiting=True, owner__in=colleagues)


def analyses_of(actor: User) -> QuerySet[Analysis]:
    """Read one through `standing.checked`, since a result can have lapsed."""
    return actor.analyses.select_related("cohort", "requested_by").order_by("-pk")


def row_grant_of(actor: User) -> RowGrant | None:
    return RowGrant.objects.filter(user=actor, until__gte=timezone.localdate()).first()
