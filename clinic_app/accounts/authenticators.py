"""Time-based codes (RFC 6238) and recovery codes."""

import time
from textwrap import wrap

import pyotp
from django.db import transaction
from django.utils.crypto import constant_time_compare, get_random_string

from clinic_app.accounts.models import Authenticator, User
from clinic_app.accounts.selectors import LOCKED_OUT, is_locked_out
from clinic_app.accounts.tokens import digest_of
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.encryption import decrypt, encrypt
from clinic_app.core.errors import Refusal

STEP_SECONDS = 30
RECOVERY_CODES = 10
# 16 of these make 79 bits, enough for a fast digest. None can be mistaken for another on paper.
RECOVERY_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"


def purpose_for(user: User) -> str:
    return f"authenticator {user.pk}"


def step_of(code: str, secret: str) -> int | None:
    """The time step that the code belongs to, allowing for a clock that is one step out."""
    now, generator = int(time.time()) // STEP_SECONDS, pyotp.HOTP(secret)
    steps = (now + 1, now, now - 1)
    return next((step for step in steps if constant_time_compare(code, generator.at(step))), None)


def set_up(*, user: User, secret: str, code: str, present_code: str = "") -> list[str]:
    """Returns the recovery codes, which are not stored. Replacing an authenticator takes one of its codes."""
    if (step := step_of(code, secret)) is None:
        raise Refusal("That is not the app's code. Check that its device shows the right time.")
    if hasattr(user, "authenticator"):
        check_code(user=user, code=present_code)
    codes = [get_random_string(16, RECOVERY_LETTERS) for _ in range(RECOVERY_CODES)]
    values = {
        "encrypted_secret": encrypt(secret, purpose_for(user)),
        "last_step": step,
        "recovery_digests": [digest_of(each) for each in codes],
    }
    with transaction.atomic():
        Authenticator.objects.update_or_create(values, user=user)
        audit.record(user, Event.AUTHENTICATOR_SET_UP)
    return ["-".join(wrap(each, 4)) for each in codes]


def check_code(*, user: User, code: str) -> str:
    """Uses the code up and says which kind it was. A wrong one counts towards the lockout."""
    with transaction.atomic():
        # Locked, so that guesses sent together are still counted one by one.
        authenticator = Authenticator.objects.select_for_update().get(user=user)
        if is_locked_out(user):
            raise Refusal(LOCKED_OUT)
        if kind := use_up(authenticator, code):
            authenticator.save(update_fields=["last_step", "recovery_digests"])
            return kind
        audit.record(user, Event.SIGN_IN_FAILED, step="code")
    raise Refusal("That code is not right, or has been used. Wait for the next one and try again.")


def use_up(authenticator: Authenticator, code: str) -> str | None:
    if digest_of(code) in authenticator.recovery_digests:
        authenticator.recovery_digests.remove(digest_of(code))
        return "recovery code"
    secret = decrypt(authenticator.encrypted_secret, purpose_for(authenticator.user))
    if secret is None:
        raise Refusal("The site's secret key has changed, so only a recovery code works.")
    if (step := step_of(code, secret)) and step > authenticator.last_step:
        authenticator.last_step = step
        return "authenticator"
    return None
