import secrets

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from clinic_app.accounts.models import ApiToken, Authenticator, SingleSignOnLink, User
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event


@transaction.atomic
def issue_temporary_password(*, actor: User | None, user: User) -> str:
    """Ends the user's sessions and tokens. They choose their own password at the next sign-in."""
    password = secrets.token_urlsafe(12)
    user.set_password(password)
    user.must_change_password = True
    user.password_reset_at = timezone.now()
    user.save(update_fields=["password", "must_change_password", "password_reset_at"])
    user.tokens.all().delete()
    audit.record(actor, Event.PASSWORD_RESET, user=user.username)
    return password


@transaction.atomic
def reset_sign_in(*, actor: User | None, user: User) -> str:
    """For a lost authenticator. The password goes too, or whoever knew it could set up the next one."""
    Authenticator.objects.filter(user=user).delete()
    SingleSignOnLink.objects.filter(user=user).delete()
    audit.record(actor, Event.AUTHENTICATOR_RESET, user=user.username)
    return issue_temporary_password(actor=actor, user=user)


@transaction.atomic
def end_access(users: QuerySet[User]) -> None:
    ApiToken.objects.filter(user__in=users).delete()
    users.update(is_active=False, times_deactivated=F("times_deactivated") + 1, version=F("version") + 1)


@transaction.atomic
def first_administrator() -> tuple[User, str] | None:
    """An account and temporary password for a real clinic in which no administrator can sign in yet."""
    administrators = User.objects.filter(synthetic=False, is_administrator=True, is_active=True)
    if administrators.filter(must_change_password=False).exists():
        return None
    user = administrators.order_by("id").first() or User.objects.create(
        username="admin", name="Administrator", is_administrator=True
    )
    return user, issue_temporary_password(actor=None, user=user)
