from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme

from clinic_app.core.errors import Refusal


def act(request: HttpRequest, action: Callable[[], object], done: str, back: str = "models") -> HttpResponse:
    """For a button with no fields: does it or says why not, and returns to the page that it was on."""
    try:
        action()
    except Refusal as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, done)
    page = request.POST.get("next", "")
    return redirect(page if page.startswith("/") and url_has_allowed_host_and_scheme(page, None) else back)
