"""Open alerts and actions, and who has them.

Who has them is worked out when asked, from the patient's teams as they are now. So a transfer, a new duty
clinician or a passed deadline takes effect at once, even with every worker down.
"""

from django.db.models import Q, QuerySet
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.alerts.models import TIME_TO_ACKNOWLEDGE, Action, Alert
from clinic_app.records.models import TeamPeriod
from clinic_app.records.selectors import patients_visible_to


def open_alerts(actor: User) -> QuerySet[Alert]:
    living = patients_visible_to(actor).filter(in_error=False, death_date=None)
    return Alert.objects.filter(state=Alert.State.OPEN, patient__in=living)


def most_pressing(alerts: QuerySet[Alert]) -> QuerySet[Alert]:
    """Overdue alerts first, then the newest."""
    overdue = Q(raised_at__lt=timezone.now() - TIME_TO_ACKNOWLEDGE)
    return alerts.annotate(overdue=overdue).order_by("-overdue", "-raised_at", "-pk")


def open_actions(actor: User) -> QuerySet[Action]:
    living = patients_visible_to(actor).filter(in_error=False, death_date=None)
    return Action.objects.filter(done_at=None, patient__in=living)


def alert_holders(alert: Alert, care: list[TeamPeriod]) -> list[User]:
    """In each team the keyworker or, once the alert is overdue, the duty clinician."""
    return one_from_each_team(care, duty_first=alert.is_overdue)


def action_holders(action: Action, care: list[TeamPeriod]) -> list[User]:
    """The owner while the patient is with one of their teams; after a transfer, the new team."""
    if any(period.team_id in action.owner.team_ids for period in care):
        return [action.owner]
    return one_from_each_team(care, duty_first=False)


def one_from_each_team(care: list[TeamPeriod], *, duty_first: bool) -> list[User]:
    holders = []
    for period in care:
        duty = period.team.duty_clinician
        keyworker = None if period.end else period.keyworker
        holders.append((duty or keyworker) if duty_first else (keyworker or duty))
    return [holder for holder in dict.fromkeys(holders) if holder]
