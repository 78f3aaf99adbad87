from collections.abc import Iterable
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from clinic_app.accounts.models import Team, User
from clinic_app.audit.models import AuditEntry, Event

MAX_FAILED_SIGN_INS = 10
LOCKOUT = timedelta(minutes=15)
LOCKED_OUT = f"Too many failed attempts. Try again in {LOCKOUT.seconds // 60} minutes."


def teams_known_to(actor: User) -> QuerySet[Team]:
    return Team.objects.filter(synthetic=actor.synthetic)


def users_known_to(actor: User) -> QuerySet[User]:
    return User.objects.filter(synthetic=actor.synthetic)


def clinicians_in(team_ids: Iterable[int]) -> QuerySet[User]:
    return User.objects.filter(teams__in=team_ids, is_active=True, is_clinician=True).distinct()


def is_locked_out(user: User) -> bool:
    """A new temporary password lifts the lock."""
    since = timezone.now() - LOCKOUT
    since = max(since, user.password_reset_at or since)
    return (
        AuditEntry.objects.filter(user=user, event=Event.SIGN_IN_FAILED, at__gt=since).count()
        >= MAX_FAILED_SIGN_INS
    )
