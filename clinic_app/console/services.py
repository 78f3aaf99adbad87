"""Changing who works here. No change may leave a patient, alert or action with nobody."""

from dataclasses import dataclass

from django.db import IntegrityError, transaction
from django.db.models import Exists, F, OuterRef, QuerySet

from clinic_app.accounts.models import Team, User
from clinic_app.accounts.selectors import clinicians_in
from clinic_app.accounts.services import end_access
from clinic_app.alerts.models import Action
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.errors import Refusal
from clinic_app.records.models import TeamPeriod


@dataclass
class OpenWork:
    """What one clinician holds in one team. Alerts follow the caseload and the duty."""

    team: Team
    is_duty: bool
    caseload: QuerySet[TeamPeriod]
    actions: QuerySet[Action]

    def __bool__(self) -> bool:
        return self.is_duty or self.caseload.exists() or self.actions.exists()


def open_work(user: User) -> list[OpenWork]:
    def in_team(team: Team) -> OpenWork:
        with_team = TeamPeriod.objects.filter(team=team, patient=OuterRef("patient"), responsible=True)
        actions = user.actions.filter(Exists(with_team), done_at=None)
        return OpenWork(
            team, team.duty_clinician_id == user.pk, user.caseload.filter(team=team, end=None), actions
        )

    return [work for team in user.teams.all() if (work := in_team(team))]


@transaction.atomic
def hand_on(*, actor: User, user: User, successors: dict[int, User | None]) -> None:
    """`successors` names, by team id, who takes over there. None is for a team with no other clinician."""
    for work in open_work(user):
        if work.team.pk not in successors:
            continue
        successor = successors[work.team.pk]
        work.caseload.update(keyworker=successor, version=F("version") + 1)
        if successor:
            work.actions.update(owner=successor, version=F("version") + 1)
        if work.is_duty:
            Team.objects.filter(pk=work.team.pk).update(duty_clinician=successor, version=F("version") + 1)
        audit.record(
            actor,
            Event.WORK_HANDED_ON,
            user=user.username,
            team_id=work.team.pk,
            to=successor and successor.username,
        )


@transaction.atomic
def deactivate(*, actor: User, user: User, successors: dict[int, User | None]) -> None:
    if user == actor:
        raise Refusal("You cannot deactivate your own account.")
    if any(work.team.pk not in successors for work in open_work(user)):
        raise Refusal(f"{user} has been given more work since you opened this page. Open it again.")
    hand_on(actor=actor, user=user, successors=successors)
    end_access(User.objects.filter(pk=user.pk))
    audit.record(actor, Event.USER_DEACTIVATED, user=user.username)


@transaction.atomic
def reactivate(*, actor: User, user: User) -> None:
    User.objects.filter(pk=user.pk).update(is_active=True, version=F("version") + 1)
    audit.record(actor, Event.USER_REACTIVATED, user=user.username)


@transaction.atomic
def save_user(*, actor: User, user: User, teams: list[Team], seen_version: int, fields: list[str]) -> None:
    if user.pk:
        user.advance_from(seen_version)
        if user == actor and not user.is_administrator:
            raise Refusal("You cannot take away your own administrator role.")
        leaving = [work.team for work in open_work(user) if work.team not in teams or not user.is_clinician]
        if needed := [team.name for team in leaving if clinicians_in([team.pk]).exclude(pk=user.pk).exists()]:
            raise Refusal(f"{user} has open work in {', '.join(needed)}. Use “Hand on work” first.")
        hand_on(actor=actor, user=user, successors=dict.fromkeys(team.pk for team in leaving))
        user.save(update_fields=set(fields) - {"teams"})
    else:
        user.synthetic = actor.synthetic
        user.set_unusable_password()
        user.save()
    user.teams.set(teams)
    if user.is_clinician and user.is_active:
        user.teams.filter(duty_clinician=None).update(duty_clinician=user, version=F("version") + 1)
    audit.record(
        actor, Event.USER_SAVED, user=user.username, roles=user.roles, team_ids=[team.pk for team in teams]
    )


@transaction.atomic
def save_team(*, actor: User, team: Team, seen_version: int) -> None:
    if team.pk:
        team.advance_from(seen_version)
    team.synthetic = actor.synthetic
    try:
        team.save()
    except IntegrityError as error:
        raise Refusal(f"There is already a team called {team.name}.") from error
    audit.record(actor, Event.TEAM_SAVED, team_id=team.pk, duty_clinician_id=team.duty_clinician_id)
