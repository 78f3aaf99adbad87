"""The steps that every form view shares."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from clinic_app.core.errors import Refusal, Stale
from clinic_app.core.forms import VersionedForm, carry_version


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def is_htmx(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


def go_to(request: HttpRequest, url: str) -> HttpResponse:
    return HttpResponse(headers={"HX-Redirect": url}) if is_htmx(request) else redirect(url)


def form_page(
    request: HttpRequest,
    form: BaseForm,
    save: Callable[[], str],
    *,
    done: str,
    template: str = "forms/page.html",
    **context: Any,
) -> HttpResponse:
    """Shows the form, or saves it and goes to the URL that `save` returns. A refusal keeps what was typed."""
    if form.is_valid():
        try:
            url = save()
        except Refusal as refusal:
            form.add_error(None, str(refusal))
            if isinstance(refusal, Stale) and isinstance(form, VersionedForm):
                form.show_colleagues_edit()
            elif isinstance(refusal, Stale) and "seen_version" in form.initial:
                carry_version(form, form.initial["seen_version"])
        else:
            messages.success(request, done)
            return go_to(request, url)
    return render(request, template, {"form": form, **context}, status=422 if form.errors else 200)
