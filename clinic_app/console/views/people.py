from collections.abc import Callable

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Count, Prefetch, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.models import Team, User
from clinic_app.accounts.roles import Can
from clinic_app.accounts.selectors import teams_known_to, users_known_to
from clinic_app.accounts.services import issue_temporary_password, reset_sign_in
from clinic_app.console import services
from clinic_app.console.forms import HandoverForm, TeamForm, UserForm
from clinic_app.core.submission import form_page, posted

FORM_PAGE = "console/form.html"


@guard(Can.ADMINISTER)
def users(request: SignedInRequest) -> HttpResponse:
    found = users_known_to(request.user).prefetch_related("teams").order_by("-is_active", "name")
    found = found.select_related("authenticator", "single_sign_on")
    return render(request, "console/users.html", {"users": found})


@guard(Can.ADMINISTER)
def add_user(request: SignedInRequest) -> HttpResponse:
    form = UserForm(posted(request), request.user, User())
    if form.is_valid():
        with transaction.atomic():
            save_user(request, form)
            return show_temporary_password(request, form.instance)
    return render(request, FORM_PAGE, {"form": form, "title": "New user"}, status=422 if form.errors else 200)


@guard(Can.ADMINISTER)
def edit_user(request: SignedInRequest, user_id: int) -> HttpResponse:
    user = colleague(request, user_id)
    form = UserForm(posted(request), request.user, user)
    context = {"title": user.name, "edited": user, "template": "console/user.html"}
    return form_page(request, form, lambda: save_user(request, form), done="User saved.", **context)  # type: ignore[arg-type]


@guard(Can.ADMINISTER)
@require_POST
def reset_password(request: SignedInRequest, user_id: int) -> HttpResponse:
    return show_temporary_password(request, colleague(request, user_id))


@guard(Can.ADMINISTER)
@require_POST
def reset_authenticator(request: SignedInRequest, user_id: int) -> HttpResponse:
    user = colleague(request, user_id)
    if user == request.user:
        raise PermissionDenied  # One's own is replaced on the account page, which asks for a code.
    return show_temporary_password(request, user, issue=reset_sign_in)


@guard(Can.ADMINISTER)
def hand_on(request: SignedInRequest, user_id: int) -> HttpResponse:
    user = colleague(request, user_id)
    form = HandoverForm(posted(request), user, leaving=False)

    def save() -> str:
        services.hand_on(actor=request.user, user=user, successors=form.successors)
        return reverse("edit_user", args=[user_id])

    title = f"Hand on the work of {user}"
    return form_page(
        request, form, save, template="console/handover.html", title=title, done="Work handed on."
    )


@guard(Can.ADMINISTER)
def deactivate(request: SignedInRequest, user_id: int) -> HttpResponse:
    user = colleague(request, user_id)
    form = HandoverForm(posted(request), user, leaving=True)

    def save() -> str:
        services.deactivate(actor=request.user, user=user, successors=form.successors)
        return reverse("console")

    return form_page(
        request,
        form,
        save,
        template="console/handover.html",
        title=f"Deactivate {user}",
        intro="Their sessions and API tokens end at once. What they wrote stays in the record.",
        submit="Deactivate",
        done=f"{user} is deactivated.",
    )


@guard(Can.ADMINISTER)
@require_POST
def reactivate(request: SignedInRequest, user_id: int) -> HttpResponse:
    user = colleague(request, user_id)
    services.reactivate(actor=request.user, user=user)
    messages.success(request, f"{user} can sign in again.")
    return redirect("console")


@guard(Can.ADMINISTER)
def teams(request: SignedInRequest) -> HttpResponse:
    found = (
        teams_known_to(request.user)
        .select_related("duty_clinician")
        .prefetch_related(Prefetch("members", User.objects.filter(is_active=True)))
        .annotate(caseload=Count("periods", filter=Q(periods__end=None, periods__patient__in_error=False)))
        .order_by("name")
    )
    return render(request, "console/teams.html", {"teams": found})


@guard(Can.ADMINISTER)
def edit_team(request: SignedInRequest, team_id: int | None = None) -> HttpResponse:
    team = Team() if team_id is None else get_object_or_404(teams_known_to(request.user), pk=team_id)
    form = TeamForm(posted(request), team)

    def save() -> str:
        services.save_team(actor=request.user, team=team, seen_version=form.cleaned_data["seen_version"])
        return reverse("teams")

    return form_page(
        request, form, save, template=FORM_PAGE, title=team.name or "New team", done="Team saved."
    )


def colleague(request: SignedInRequest, user_id: int) -> User:
    return get_object_or_404(users_known_to(request.user), pk=user_id)


def save_user(request: SignedInRequest, form: UserForm) -> str:
    services.save_user(
        actor=request.user, user=form.instance, teams=list(form.cleaned_data["teams"]), **form.edit
    )
    return reverse("console")


def show_temporary_password(
    request: SignedInRequest, user: User, issue: Callable[..., str] = issue_temporary_password
) -> HttpResponse:
    # Rendered at once: a message or redirect would leave the password in the session table.
    password = issue(actor=request.user, user=user)
    return render(request, "console/password.html", {"edited": user, "password": password})
