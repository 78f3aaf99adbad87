"""The way to the identity provider and back."""

from types import ModuleType

from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from clinic_app.accounts.guard import public
from clinic_app.accounts.signing_in import SignIn, admit, await_second_factor
from clinic_app.core.errors import Refusal


def client() -> ModuleType:
    if not settings.OIDC_ISSUER:
        raise Http404
    # Imported here because Authlib is slow to import, and most sites never use it.
    from clinic_app.accounts import single_sign_on

    return single_sign_on


@public
def go_to_provider(request: HttpRequest) -> HttpResponse:
    single_sign_on = client()
    request.session["after_provider"] = SignIn(request=request).get_success_url()
    site = settings.STAFF_URL or f"{request.scheme}://{request.get_host()}"
    try:
        return single_sign_on.redirect_to_provider(request, site + reverse("single_sign_on_return"))
    except Refusal as refusal:
        return start_again(request, refusal)


@public
def back_from_provider(request: HttpRequest) -> HttpResponse:
    single_sign_on = client()
    try:
        claims = single_sign_on.claims_from(request)
        user = single_sign_on.user_named_by(claims)
    except Refusal as refusal:
        return start_again(request, refusal)
    destination = request.session.pop("after_provider", reverse("home"))
    if single_sign_on.had_second_factor(claims):
        return redirect(admit(request, user, ["single sign-on"], destination))
    return await_second_factor(request, user, "single sign-on", destination)


def start_again(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    messages.error(request, str(refusal))
    return redirect("sign_in")
