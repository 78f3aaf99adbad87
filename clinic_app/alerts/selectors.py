"""Open alerts and actions, and who has them.

Who has them is worked out when asked, from the patient's teams as they are now. So a transfer, a new duty
clinician or a passed deadline takes effect at once, even with every worker down.
"""

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.alerts.models import TIME_TO_ACKNOWLEDGE, Action, Alert
from clinic_app.records.models import TeamPeriod
from clinic_app.records.selectors import periods_seen_by


def about_living_patients_of(actor: User) -> Q:
    """`patients_visible_to` as joins, so that the database starts from the few open rows."""
    cared_for = Exists(periods_seen_by(actor).filter(patient=OuterRef("patient")))
    return Q(cared_for, patient__synthetic=actor.synthetic, patient__in_error=False, patient__death_date=None)


def open_alerts(actor: User) -> QuerySet[Alert]:
    return Alert.objects.filter(about_living_patients_of(actor), state=Alert.State.OPEN)


def most_pressing(alerts: QuerySet[Alert]) -> QuerySet[Alert]:
    """Overdue alerts first, then the newest."""
    overdue = Q(raised_at__lt=timezone.now() - TIME_TO_ACKNOWLEDGE)
    return alerts.annotate(overdue=overdue).order_by("-overdue", "-raised_at", "-pk")


def open_actions(actor: User) -> QuerySet[Action]:
    return Action.objects.filter(about_living_patients_of(actor), done_at=None)


def alert_holders(alert: Alert, care: list[TeamPeriod]) -> list[User]:
    """In each team the keyworker or, once the alert is overdue, the duty clinician."""
    return one_from_each_team(care, duty_first=alert.is_overdue)


def action_holders(action: Action, care: list[TeamPeriod]) -> list[User]:
    """The owner while the patient is with one of their teams; after a transfer, the new team."""
    if can_hold_work(action.owner) and any(period.team_id in action.owner.team_ids for period in care):
        return [action.owner]
    return one_from_each_team(care, duty_first=False)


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
