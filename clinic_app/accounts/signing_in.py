"""Signing in and out. Outside the demo, no session begins until a second factor has been shown."""

import time
from collections.abc import Callable
from textwrap import wrap
from typing import Any

import pyotp
import segno
from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from clinic_app.accounts import authenticators
from clinic_app.accounts.forms import CodeForm, SetUpForm, SignInForm
from clinic_app.accounts.guard import public
from clinic_app.accounts.idle import seconds_left
from clinic_app.accounts.models import User
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.encryption import decrypt, encrypt
from clinic_app.core.errors import Refusal
from clinic_app.core.submission import posted

SECONDS_FOR_SECOND_STEP = 10 * 60
FEW_RECOVERY_CODES = 3


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        demo_is_open = User.objects.filter(synthetic=True, is_active=True).exists()
        return super().get_context_data(
            **kwargs, demo_is_open=demo_is_open, has_single_sign_on=bool(settings.OIDC_ISSUER)
        )

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        user = form.get_user()
        if user.synthetic and not hasattr(user, "authenticator"):
            return redirect(admit(self.request, user, ["password"], self.get_success_url()))
        return await_second_factor(self.request, user, "password", self.get_success_url())


sign_in = public(SignIn.as_view())


def await_second_factor(request: HttpRequest, user: User, first: str, destination: str) -> HttpResponse:
    auth.logout(request)
    request.session["first_step"] = {
        "user": user.pk,
        "hash": user.get_session_auth_hash(),
        "by": first,
        "next": destination,
        "until": time.time() + SECONDS_FOR_SECOND_STEP,
    }
    return redirect("second_step")


def admit(request: HttpRequest, user: User, factors: list[str], destination: str) -> str:
    auth.login(request, user)
    request.session.pop("first_step", None)
    request.session["active_at"] = time.time()
    audit.record(user, Event.SIGNED_IN, by=factors)
    return destination


@public
def second_step(request: HttpRequest) -> HttpResponse:
    first = request.session.get("first_step", {})
    user = User.objects.filter(pk=first.get("user"), is_active=True).first()
    if not user or first["until"] < time.time() or first["hash"] != user.get_session_auth_hash():
        return redirect("sign_in")
    if not hasattr(user, "authenticator"):
        factors = [first["by"], "authenticator"]
        return set_up_page(request, user, then=lambda: admit(request, user, factors, first["next"]))
    form = CodeForm(posted(request))
    if form.is_valid():
        try:
            kind = authenticators.check_code(user=user, code=form.cleaned_data["code"])
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            user.authenticator.refresh_from_db()
            if (left := len(user.authenticator.recovery_digests)) <= FEW_RECOVERY_CODES:
                messages.warning(request, f"Recovery codes left: {left}. Get new ones on your account page.")
            return redirect(admit(request, user, [first["by"], kind], first["next"]))
    return render(request, "accounts/code.html", {"form": form}, status=422 if form.errors else 200)


def set_up_page(request: HttpRequest, user: User, then: Callable[[], str]) -> HttpResponse:
    """Offers a secret until a code proves that an app has it. `then` says where to go afterwards."""
    purpose = authenticators.purpose_for(user)
    secret = decrypt(request.session.get("offered_secret", ""), purpose) or pyotp.random_base32()
    request.session["offered_secret"] = encrypt(secret, purpose)
    form = SetUpForm(posted(request), replacing=hasattr(user, "authenticator"))
    if form.is_valid():
        try:
            codes = authenticators.set_up(user=user, secret=secret, **form.cleaned_data)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            del request.session["offered_secret"]
            return render(request, "accounts/recovery_codes.html", {"codes": codes, "next": then()})
    link = pyotp.TOTP(secret).provisioning_uri(user.username, issuer_name="MindChart")
    picture = segno.make(link, error="m").svg_data_uri(scale=4, light="white")
    context = {"form": form, "secret": " ".join(wrap(secret, 4)), "picture": picture}
    return render(request, "accounts/set_up.html", context, status=422 if form.errors else 200)


@public
@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    if isinstance(request.user, User):
        audit.record(request.user, Event.SIGNED_OUT)
    auth.logout(request)
    return redirect("sign_in")


@public
def session_state(request: HttpRequest) -> HttpResponse:
    """Who is signed in, and for how much longer. A POST, like any other, counts as activity."""
    return JsonResponse({"user": request.user.pk, "seconds_left": seconds_left(request)})
