"""A user's own account."""

from django.contrib import auth, messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from clinic_app.accounts.forms import NewPasswordForm, TokenForm
from clinic_app.accounts.guard import SignedInRequest, guard, sets_password
from clinic_app.accounts.roles import Can
from clinic_app.accounts.signing_in import set_up_page
from clinic_app.accounts.tokens import issue_token, revoke_token
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.submission import form_page, posted


@guard(Can.USE_ACCOUNT)
@sets_password
def change_password(request: SignedInRequest) -> HttpResponse:
    form = NewPasswordForm(request.user, posted(request))

    def save() -> str:
        user = form.save(commit=False)
        user.must_change_password = False
        user.save(update_fields=["password", "must_change_password"])
        auth.update_session_auth_hash(request, user)
        audit.record(user, Event.PASSWORD_CHANGED)
        return reverse("home")

    title = "Choose your own password" if request.user.must_change_password else "Change your password"
    return form_page(request, form, save, done="Password changed.", title=title)


@guard(Can.USE_ACCOUNT)
def replace_authenticator(request: SignedInRequest) -> HttpResponse:
    return set_up_page(request, request.user, then=lambda: reverse("account"))


@guard(Can.USE_ACCOUNT)
def account(request: SignedInRequest) -> HttpResponse:
    form, secret = TokenForm(posted(request)), None
    if form.is_valid():
        form, secret = TokenForm(), issue_token(actor=request.user, **form.cleaned_data)
    context = {"form": form, "secret": secret, "tokens": request.user.tokens.order_by("-id")}
    return render(request, "accounts/account.html", context)


@guard(Can.USE_ACCOUNT)
@require_POST
def revoke(request: SignedInRequest, token_id: int) -> HttpResponse:
    revoke_token(actor=request.user, token=get_object_or_404(request.user.tokens, pk=token_id))
    messages.success(request, "Token revoked.")
    return redirect("account")
