"""Asking for lists, recording the meeting, and changing the settings."""

from dataclasses import asdict
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, Max, OuterRef
from django.utils import timezone

from clinic_app.accounts.models import Team, User
from clinic_app.alerts.models import Action
from clinic_app.alerts.services import add_action
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.errors import Refusal, Stale
from clinic_app.crisis.models import CrisisList, Review, Schedule, Site
from clinic_app.crisis.selectors import FREEZE, has_failed, listed_in, open_periods, reviews_of
from clinic_app.jobs.models import Job, Priority
from clinic_app.jobs.services import enqueue, retry_failed
from clinic_app.records.locks import lock_patients
from clinic_app.records.models import Patient
from clinic_app.registry.models import Kind
from clinic_app.registry.selectors import active_version
from clinic_app.registry.services import activate
from ml_engine.crisis.definition import Definition

RETRY_AFTER = timedelta(hours=1)


@transaction.atomic
def request_list(*, actor: User | None, team: Team) -> None:
    """Asking again while one is being made changes nothing."""
    today = timezone.localdate()
    new = {"requested_by": actor, "date": today, "week": Schedule.of(team).week_of(today)}
    _, created = CrisisList.objects.get_or_create(team=team, frozen_at=None, defaults=new)
    if created or has_failed(FREEZE, team.synthetic):
        enqueue(FREEZE, {int(team.synthetic): 0}, Priority.LONG)


def request_due_lists() -> None:
    """For every team with a caseload and no list this week, however long the workers were down."""
    retry_failed(Job.objects.filter(kind=FREEZE, due_at__lt=timezone.now() - RETRY_AFTER))
    teams = Team.objects.filter(Exists(open_periods().filter(team=OuterRef("pk"))))
    for team in teams.annotate(latest=Max("crisis_lists__date")).select_related("crisis_schedule"):
        if not team.latest or team.latest < Schedule.of(team).week_of(timezone.localdate()):
            with transaction.atomic():
                if not team.crisis_lists.filter(frozen_at=None).exists():
                    request_list(actor=None, team=team)


@transaction.atomic
def record_review(
    *,
    actor: User,
    crisis_list: CrisisList,
    patient: Patient,
    seen_reviews: int,
    verdict: str,
    comment: str,
    action: Action | None,
) -> None:
    """The verdict `added` puts anyone of the caseload on the list."""
    lock_patients([patient.pk])
    if not open_periods().filter(patient=patient, team=crisis_list.team_id).exists():
        raise Refusal(f"This patient is no longer with {crisis_list.team}. What you typed was not saved.")
    earlier = reviews_of(crisis_list).filter(patient=patient).count()
    if earlier != seen_reviews:
        raise Stale("A view has been recorded since you opened this page. Read it, then save again.")
    is_addition = verdict == Review.Verdict.ADDED
    if is_addition == bool(earlier or listed_in(crisis_list).filter(patient=patient).exists()):
        raise Refusal(
            "This patient is on the list already." if is_addition else "Add the patient to the list first."
        )
    if action:
        action.patient = patient
        add_action(actor=actor, action=action)
    crisis_list.reviews.create(patient=patient, verdict=verdict, comment=comment, action=action, author=actor)
    event = Event.CRISIS_LIST_ADDED_TO if is_addition else Event.CRISIS_ENTRY_REVIEWED
    audit.record(actor, event, patient, list_id=crisis_list.pk)


@transaction.atomic
def save_schedule(*, actor: User, schedule: Schedule, seen_version: int, fields: list[str]) -> None:
    schedule.pk = Schedule.objects.get_or_create(team=schedule.team)[0].pk
    schedule.advance_from(seen_version)
    schedule.save(update_fields=fields)
    audit.record(
        actor, Event.SETTINGS_CHANGED, setting="crisis list", team_id=schedule.team_id, fields=fields
    )


@transaction.atomic
def define_crisis(*, actor: User, site: Site, seen_version: int, definition: Definition) -> None:
    """A model has learned one meaning of "crisis", so a change of it goes back to the baseline."""
    site.advance_from(seen_version)
    if changed := [name for name, value in asdict(definition).items() if value != site.criteria[name]]:
        site.criteria = asdict(definition)
        site.save()
        if active_version(Kind.CRISIS, site.synthetic):
            activate(actor=actor, kind=Kind.CRISIS, version=None, reason="A crisis was defined anew.")
        audit.record(actor, Event.SETTINGS_CHANGED, setting="crisis definition", fields=changed)
