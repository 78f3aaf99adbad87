from typing import Any

from django.contrib import auth, messages
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from clinic_app.accounts.forms import NewPasswordForm, SignInForm, TokenForm
from clinic_app.accounts.guard import SignedInRequest, guard, public, sets_password
from clinic_app.accounts.models import User
from clinic_app.accounts.roles import Can
from clinic_app.accounts.tokens import issue_token, revoke_token
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.submission import form_page, posted


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        demo_is_open = User.objects.filter(synthetic=True, is_active=True).exists()
        return super().get_context_data(**kwargs, demo_is_open=demo_is_open)

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        audit.record(form.get_user(), Event.SIGNED_IN)
        return super().form_valid(form)


sign_in = public(SignIn.as_view())


@public
@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    if isinstance(request.user, User):
        audit.record(request.user, Event.SIGNED_OUT)
    auth.logout(request)
    return redirect("sign_in")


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
