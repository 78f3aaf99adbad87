"""An import, from upload to undo."""

from collections.abc import Callable

from django.contrib import messages
from django.core.paginator import Paginator
from django.forms import Form
from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.http import require_POST

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.accounts.selectors import teams_known_to
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.console.imports.forms import ColumnsForm, UploadForm
from clinic_app.console.imports.presenters import Outcome
from clinic_app.core.errors import Refusal
from clinic_app.core.submission import form_page, posted
from clinic_app.exchange import services
from clinic_app.exchange.models import Feed, Import
from clinic_app.exchange.report import rejects_download
from clinic_app.exchange.schema import PLAIN_TABLES
from clinic_app.exchange.selectors import feed_states, holds_known_to, imports_known_to, sources_known_to

ROWS_A_PAGE = 25


def import_in(request: SignedInRequest, import_id: int) -> Import:
    return get_object_or_404(imports_known_to(request.user), pk=import_id)


@guard(Can.IMPORT)
def overview(request: SignedInRequest) -> HttpResponse:
    actor = request.user
    runs = imports_known_to(actor).defer("survey", "tally", "paths").order_by("-pk")
    holds = holds_known_to(actor).filter(decision="").order_by("pk")
    context = {
        "runs": Paginator(runs, ROWS_A_PAGE).get_page(request.GET.get("page")),
        "holds": Paginator(holds, ROWS_A_PAGE).get_page(request.GET.get("held")),
        "feeds": feed_states(Feed.objects.filter(source__synthetic=actor.synthetic)),
    }
    return render(request, "imports/overview.html", context)


# The check for forgery reads the whole upload, so it is made after those for the role and the size.
@csrf_exempt
@guard(Can.IMPORT)
def upload(request: SignedInRequest) -> HttpResponse:
    try:
        services.check_upload_size(request.headers.get("Content-Length", ""))
    except Refusal as refusal:
        return render(
            request, "error.html", {"title": "The upload was refused", "advice": refusal}, status=413
        )
    return csrf_protect(upload_page)(request)


def upload_page(request: SignedInRequest) -> HttpResponse:
    actor, form = request.user, UploadForm(posted(request), request.FILES or None)

    def save() -> str:
        files, dates = form.cleaned_data["uploads"], form.cleaned_data["file_dates"]
        run = services.import_uploads(actor=actor, options=form.options(), files=files, dates=dates)
        return reverse("import", args=[run.pk])

    known = {"teams": teams_known_to(actor), "sources": sources_known_to(actor)}
    return form_page(
        request, form, save, done="The files have arrived.", template="imports/new.html", **known
    )


@guard(Can.IMPORT)
def detail(request: SignedInRequest, import_id: int) -> HttpResponse:
    run = import_in(request, import_id)
    outcome = Outcome(run, request.GET.get("page"))
    if not outcome.at_work:
        audit.record(request.user, Event.IMPORT_VIEWED, import_id=run.pk)
    return render(request, "imports/import.html", {"run": run, "outcome": outcome})


@guard(Can.IMPORT)
def columns(request: SignedInRequest, import_id: int, signature: str) -> HttpResponse:
    run = import_in(request, import_id)
    if not (file := next((f for f in run.survey.get("files", []) if f.get("signature") == signature), None)):
        raise Http404
    chosen = request.GET.get("table", file.get("table"))
    table = next((table for table in PLAIN_TABLES if table.name == chosen), None)
    form, back = ColumnsForm(posted(request), table, file), reverse("import", args=[run.pk])

    def save() -> str:
        services.check_again(actor=request.user, run=run, layout=form.layout())
        return back

    context = {"run": run, "file": file, "table": table, "tables": PLAIN_TABLES, "cancel": back}
    done = f"Remembered for {run.source}."
    return form_page(request, form, save, done=done, template="imports/columns.html", **context)


def attempt(request: SignedInRequest, run: Import, step: Callable[[], None], then: str = "") -> HttpResponse:
    try:
        step()
    except Refusal as refusal:
        messages.error(request, str(refusal))
        then = ""
    return redirect(then or reverse("import", args=[run.pk]))


@guard(Can.IMPORT)
@require_POST
def confirm(request: SignedInRequest, import_id: int) -> HttpResponse:
    run = import_in(request, import_id)
    return attempt(request, run, lambda: services.confirm(actor=request.user, run=run))


@guard(Can.IMPORT)
@require_POST
def resume(request: SignedInRequest, import_id: int) -> HttpResponse:
    run = import_in(request, import_id)
    return attempt(request, run, lambda: services.resume(run=run))


@guard(Can.IMPORT)
@require_POST
def discard(request: SignedInRequest, import_id: int) -> HttpResponse:
    run = import_in(request, import_id)
    return attempt(request, run, lambda: services.discard(run=run), then=reverse("imports"))


@guard(Can.IMPORT)
def undo(request: SignedInRequest, import_id: int) -> HttpResponse:
    run = import_in(request, import_id)
    back = reverse("import", args=[run.pk])

    def save() -> str:
        services.undo_import(actor=request.user, run=run)
        return back

    intro = (
        "What it added is marked as entered in error, and its notes' findings and open alerts are withdrawn."
        " What it changed is put back. Records that have been edited since stay as they are."
    )
    context = {"title": f"Undo import {run.pk}", "intro": intro, "submit": "Undo the import", "cancel": back}
    return form_page(request, Form(posted(request)), save, done="The import is being undone.", **context)


@guard(Can.IMPORT)
def rejects(request: SignedInRequest, import_id: int) -> StreamingHttpResponse:
    return rejects_download(request.user, import_in(request, import_id))
