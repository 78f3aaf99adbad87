"""Every route says who may use it. One that does not is refused."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin

from clinic_app.accounts.models import User
from clinic_app.accounts.roles import Can
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.submission import is_htmx
from clinic_app.core.views import signed_out

View = TypeVar("View", bound=Callable[..., Any])


class SignedInRequest(HttpRequest):
    user: User


def public(view: View) -> View:
    view.guard = None  # type: ignore[attr-defined]
    return view


def guard(ability: Can, logs: Event | None = None) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Requires `ability`. `logs` audits the page as a read of the patient in its URL."""

    def decorate(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
        @wraps(view)
        def guarded(request: HttpRequest, **ids: Any) -> HttpResponse:
            user = request.user
            if not isinstance(user, User):
                in_mid_task = request.method == "POST" or is_htmx(request)
                return signed_out(request) if in_mid_task else redirect_to_login(request.get_full_path())
            if user.must_change_password and not getattr(view, "sets_password", False):
                return redirect("change_password")
            if ability not in user.abilities:
                raise PermissionDenied
            response = view(request, **ids)
            if logs and shows_a_page(response):
                audit.record_reads(user, logs, [ids.pop("patient_id")], **ids)
            return response

        guarded.guard = ability  # type: ignore[attr-defined]
        return guarded

    return decorate


def sets_password(view: View) -> View:
    """Marks the one page that a user with a temporary password may open."""
    view.sets_password = True  # type: ignore[attr-defined]
    return view


def shows_a_page(response: HttpResponse) -> bool:
    return bool(response.content)


class DenyUnguardedRoutes(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Callable[..., Any], *_: Any) -> None:
        if not hasattr(view, "guard"):
            raise PermissionDenied
