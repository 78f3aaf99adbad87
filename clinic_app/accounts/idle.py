"""Ending sessions that nobody is using. static/js/session.js is the browser's half."""

import time
from datetime import datetime
from math import ceil
from typing import cast

from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest, HttpResponse

from clinic_app.accounts.models import User
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.middleware import Handler
from clinic_app.core.submission import is_htmx

# Activity is written down at most this often, so that most pages do not write to the session.
GRAIN_SECONDS = 30


def seconds_idle(request: HttpRequest) -> float:
    signed_in_at = cast(datetime, cast(User, request.user).last_login).timestamp()
    return time.time() - request.session.get("active_at", signed_in_at)


def seconds_left(request: HttpRequest) -> int:
    return ceil(settings.IDLE_SECONDS - seconds_idle(request)) if request.user.is_authenticated else 0


def is_activity(request: HttpRequest) -> bool:
    """Opening a page or sending a form. What a page fetches by itself is not."""
    in_background = is_htmx(request) or request.headers.get("Sec-Fetch-Mode", "navigate") != "navigate"
    return request.method == "POST" or not in_background


def sign_out_when_idle(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if isinstance(request.user, User):
            idle = seconds_idle(request)
            if idle >= settings.IDLE_SECONDS:
                audit.record(request.user, Event.SIGNED_OUT, cause="idle")
                auth.logout(request)
            elif idle > GRAIN_SECONDS and is_activity(request):
                request.session["active_at"] = time.time()
        return get_response(request)

    return middleware
