"""Open alerts and actions, and who has them.

Who has them is worked out when asked, from the patient's teams as they are now. So a transfer, a new duty
clinician or a passed deadline takes effect at once, even with every worker down.
"""

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.lookups import IsNull
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.alerts.models import TIME_TO_ACKNOWLEDGE, Action, Alert
from clinic_app.records.models import Patient, TeamPeriod
from clinic_app.records.restriction import named_clinicians
from clinic_app.records.selectors import periods_seen_by, sealed_from


def about_living_patients_of(actor: User) -> Q:
    """`patients_visible_to`, looked up for each of the few open rows."""
    # Given EXISTS, Postgres would rather hash the teams' whole caseloads.
    period = periods_seen_by(actor).filter(patient=OuterRef("patient")).values("patient")[:1]
    cared_for = IsNull(Subquery(period), False)
    return Q(cared_for, patient__synthetic=actor.synthetic, patient__in_error=False, patient__death_date=None)


def open_alerts(actor: User) -> QuerySet[Alert]:
    return Alert.objects.filter(about_living_patients_of(actor), state=Alert.State.OPEN)


def sealed_alerts(actor: User) -> QuerySet[Alert]:
    """On the restricted records of the actor's teams: overdue, or with no named clinician left to act.

    The actor is told that they exist, and nothing of whose they are.
    """
    responsible = TeamPeriod.objects.filter(patient=OuterRef("patient"), responsible=True)
    staffed = responsible.filter(
        team__members__named_for__patient=OuterRef("patient"),
        team__members__is_active=True,
        team__members__is_clinician=True,
    )
    return Alert.objects.filter(
        Exists(responsible.filter(team__in=actor.team_ids)),
        Q(raised_at__lt=timezone.now() - TIME_TO_ACKNOWLEDGE) | ~Exists(staffed),
        patient__in=sealed_from(actor).filter(synthetic=actor.synthetic, in_error=False, death_date=None),
        state=Alert.State.OPEN,
    ).order_by("raised_at")


def most_pressing(alerts: QuerySet[Alert]) -> QuerySet[Alert]:
    """Overdue alerts first, then the newest."""
    overdue = Q(raised_at__lt=timezone.now() - TIME_TO_ACKNOWLEDGE)
    return alerts.annotate(overdue=overdue).order_by("-overdue", "-raised_at", "-pk")


def open_actions(actor: User) -> QuerySet[Action]:
    return Action.objects.filter(about_living_patients_of(actor), done_at=None)


def alert_holders(alert: Alert, care: list[TeamPeriod]) -> list[User]:
    """In each team the keyworker or, once the alert is overdue, the duty clinician."""
    return among_named(one_from_each_team(care, duty_first=alert.is_overdue), alert.patient)


def action_holders(action: Action, care: list[TeamPeriod]) -> list[User]:
    """The owner while the patient is with one of their teams; after a transfer, the new team."""
    if can_hold_work(action.owner) and any(period.team_id in action.owner.team_ids for period in care):
        return among_named([action.owner], action.patient)
    return among_named(one_from_each_team(care, duty_first=False), action.patient)


def among_named(holders: list[User], patient: Patient) -> list[User]:
    """Work on a restricted record passes from someone who cannot see it to all those who can."""
    if not patient.restricted:
        return holders
    named = list(named_clinicians(patient))
    return [holder for holder in holders if holder in named] or named


def one_from_each_team(care: list[TeamPeriod], *, duty_first: bool) -> list[User]:
    holders = []
    for period in care:
        duty = period.team.duty_clinician
        keyworker = period.keyworker if not period.end and can_hold_work(period.keyworker) else None
        holders.append((duty or keyworker) if duty_first else (keyworker or duty))
    return [holder for holder in dict.fromkeys(holders) if holder]


def can_hold_work(user: User | None) -> bool:
    """Work can come back after its holder has left: with a returning patient, or a death entered in error."""
    return user is not None and user.is_active and user.is_clinician
