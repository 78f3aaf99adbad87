"""API tokens. Only a digest is stored, so a token is shown once."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from clinic_app.accounts.models import ApiToken, User
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


@transaction.atomic
def issue_token(*, actor: User, name: str, days: int) -> str:
    secret = secrets.token_urlsafe(32)
    token = actor.tokens.create(
        name=name, digest=digest_of(secret), expires_at=timezone.now() + timedelta(days)
    )
    audit.record(actor, Event.TOKEN_ISSUED, token_id=token.pk)
    return secret


@transaction.atomic
def revoke_token(*, actor: User, token: ApiToken) -> None:
    audit.record(actor, Event.TOKEN_REVOKED, token_id=token.pk)
    token.delete()


def holder_of(secret: str) -> User | None:
    return User.objects.filter(
        is_active=True, tokens__digest=digest_of(secret), tokens__expires_at__gt=timezone.now()
    ).first()
