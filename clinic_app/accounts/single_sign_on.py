"""OpenID Connect: the authorization code flow with PKCE. Authlib checks the state, nonce and ID token."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.django_client import OAuth
from django.conf import settings
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from joserfc.errors import JoseError
from requests import RequestException

from clinic_app.accounts.models import SingleSignOnLink, User
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.errors import Refusal

logger = logging.getLogger(__name__)
Claims = dict[str, Any]


@contextmanager
def provider() -> Iterator[Any]:
    try:
        yield OAuth().register(
            "provider",
            client_id=settings.OIDC_CLIENT_ID,
            client_secret=settings.OIDC_CLIENT_SECRET,
            server_metadata_url=f"{settings.OIDC_ISSUER.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={
                "scope": "openid profile email",
                "code_challenge_method": "S256",
                "default_timeout": 10,
            },
        )
    except RequestException as error:
        logger.warning("The identity provider cannot be reached (%s).", type(error).__name__)
        raise Refusal("Your organisation's sign-in cannot be reached. Try again later.") from error
    except (AuthlibBaseError, JoseError) as error:
        logger.warning("Single sign-on failed (%.60r).", error.error)
        raise Refusal("Your organisation did not confirm who you are. Try again.") from error


def redirect_to_provider(request: HttpRequest, return_url: str) -> HttpResponse:
    with provider() as client:
        # Otherwise, after an idle sign-out, one click would let the next person at the desk back in.
        return client.authorize_redirect(request, return_url, prompt="login")


def claims_from(request: HttpRequest) -> Claims:
    expected = {
        "iss": {"essential": True, "value": settings.OIDC_ISSUER},
        "aud": {"essential": True, "value": settings.OIDC_CLIENT_ID},
    }
    with provider() as client:
        token = client.authorize_access_token(request, claims_options=expected)
        if "id_token" not in token:
            raise AuthlibBaseError("no_id_token")
        return token["userinfo"]


def had_second_factor(claims: Claims) -> bool:
    return settings.OIDC_CHECKS_SECOND_FACTOR or "mfa" in claims.get("amr", [])


def user_named_by(claims: Claims) -> User:
    """No account is created here: an administrator decides who works here, in which roles and teams."""
    staff = User.objects.filter(is_active=True, synthetic=False)
    links = SingleSignOnLink.objects.filter(issuer=claims["iss"], subject=claims["sub"])
    if link := links.first():
        user = staff.filter(pk=link.user_id).first()
    elif settings.OIDC_USERNAME_CLAIM == "email" and claims.get("email_verified") is not True:
        user = None
    else:
        username = str(claims.get(settings.OIDC_USERNAME_CLAIM, "")).lower()
        user = staff.filter(username=username).exclude(single_sign_on__issuer=claims["iss"]).first()
    if not user:
        audit.record(None, Event.SIGN_IN_FAILED, step="single sign-on")
        raise Refusal("You have no MindChart account under that name. Ask your administrator.")
    if not link:
        link_account(user, claims)
    return user


@transaction.atomic
def link_account(user: User, claims: Claims) -> None:
    SingleSignOnLink.objects.update_or_create({"issuer": claims["iss"], "subject": claims["sub"]}, user=user)
    audit.record(user, Event.SINGLE_SIGN_ON_LINKED)
    if user.must_change_password:
        # They will not use their temporary password, so nobody else may.
        user.set_unusable_password()
        user.must_change_password = False
        user.save(update_fields=["password", "must_change_password"])
