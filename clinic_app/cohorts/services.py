"""Saving cohorts, asking for analyses, and granting row-level export."""

from datetime import date

from django.db import IntegrityError, transaction

from clinic_app.accounts.models import User
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.cohorts.models import UNDER_WAY, Analysis, Cohort, RowGrant
from clinic_app.cohorts.selectors import ANALYSE, analyses_of
from clinic_app.cohorts.standing import listed
from clinic_app.core.errors import Refusal
from clinic_app.jobs.models import Priority
from clinic_app.jobs.services import enqueue

MAX_UNDER_WAY = 10
ANALYSES_KEPT = 50


@transaction.atomic
def save_cohort(*, actor: User, cohort: Cohort, seen_version: int = 1) -> None:
    if cohort.pk:
        check_owner(actor, cohort)
        cohort.advance_from(seen_version)
    cohort.owner = actor
    try:
        with transaction.atomic():
            cohort.save()
    except IntegrityError as error:
        raise Refusal(f"You already have a cohort named “{cohort.name}”.") from error
    audit.record(actor, Event.COHORT_SAVED, cohort_id=cohort.pk, recruiting=cohort.recruiting)


@transaction.atomic
def delete_cohort(*, actor: User, cohort: Cohort) -> None:
    check_owner(actor, cohort)
    if cohort.analyses.exclude(requested_by=actor).exists():
        raise Refusal("A colleague has analyses of this cohort, so it cannot be deleted.")
    audit.record(actor, Event.COHORT_SAVED, cohort_id=cohort.pk, deleted=True)
    cohort.delete()


def check_owner(actor: User, cohort: Cohort) -> None:
    if cohort.owner != actor:
        raise Refusal(f"Only {cohort.owner} can change this cohort. You can save a copy of it.")


@transaction.atomic
def request_analysis(*, actor: User, cohort: Cohort, kind: str, measure: str = "") -> Analysis:
    """Asking again for one that is under way gives that one."""
    measure = (measure or "suicidality") if kind == Analysis.Kind.ADMISSION else ""
    pending = [each for each in listed(analyses_of(actor).filter(state__in=UNDER_WAY)) if each.is_under_way]
    for each in pending:
        if (each.cohort, each.kind, each.measure, each.criteria) == (cohort, kind, measure, cohort.criteria):
            return each
    if len(pending) >= MAX_UNDER_WAY:
        raise Refusal(f"You have {MAX_UNDER_WAY} analyses under way. Wait for one to finish.")
    analysis = actor.analyses.create(
        cohort=cohort, kind=kind, measure=measure, criteria=cohort.criteria, team_ids=actor.team_ids
    )
    Analysis.objects.filter(
        pk__in=list(analyses_of(actor).values_list("pk", flat=True)[ANALYSES_KEPT:])
    ).delete()
    enqueue(ANALYSE, {analysis.pk: 0}, Priority.LONG)
    audit.record(actor, Event.COHORT_ANALYSED, cohort_id=cohort.pk, analysis_id=analysis.pk, kind=kind)
    return analysis


@transaction.atomic
def grant_rows(*, actor: User, user: User, approval: str, until: date) -> None:
    terms = {"approval": approval, "until": until, "granted_by": actor}
    RowGrant.objects.update_or_create(user=user, defaults=terms)
    audit.record(
        actor, Event.USER_SAVED, username=user.username, row_export_until=str(until), approval=approval
    )


@transaction.atomic
def revoke_rows(*, actor: User, user: User) -> None:
    RowGrant.objects.filter(user=user).delete()
    audit.record(actor, Event.USER_SAVED, username=user.username, row_export="revoked")
