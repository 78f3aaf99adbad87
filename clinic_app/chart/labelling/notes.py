"""Labelling, comparing and adjudicating a note. The page names no patient and shows nothing of the chart."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.models import User
from clinic_app.accounts.roles import Can
from clinic_app.annotation import sheets
from clinic_app.annotation.models import Item, Sheet
from clinic_app.annotation.scope import items_visible_to
from clinic_app.annotation.selectors import progress_by_project, sheets_shown_to
from clinic_app.annotation.sentences import sentences_of
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.chart.labelling.answers import answer, codebook_for
from clinic_app.chart.labelling.forms import EditForm, FinishForm
from clinic_app.core.errors import Refusal


def item_in_scope(request: SignedInRequest, item_id: int) -> Item:
    return get_object_or_404(
        items_visible_to(request.user).select_related("project", "revision__note"), pk=item_id
    )


class NoteToLabel:
    def __init__(self, actor: User, item: Item) -> None:
        is_open = not item.project.frozen_at
        own = sheets.open_sheet(actor, item)
        shown = list(sheets_shown_to(actor).filter(item=item).exclude(finished_at=None))
        adjudication = next((each for each in shown if each.is_adjudication), None)
        self.is_editable = bool(is_open and own and not own.finished_at and not adjudication)
        self.sheet = own if self.is_editable else next((each for each in shown if each.is_final), own)
        self.may_reopen = bool(is_open and own and own.finished_at and sheets.may_reopen(item, own))
        is_compared = item.state != Item.State.OPEN
        self.may_adjudicate = (
            is_open and is_compared and not (self.is_editable or adjudication or self.may_reopen)
        )
        self.originals = [each for each in shown if is_compared and not each.is_adjudication]
        if self.originals == [self.sheet]:
            self.originals = []
        self.for_script = {
            "text": item.revision.text,
            "sentences": [(each.start, each.end) for each in sentences_of(item.revision)],
            "is_editable": self.is_editable,
            "sheet": state_of(self.sheet or Sheet()),
            "originals": [{"name": each.labeller.name, **state_of(each)} for each in self.originals],
        }


def state_of(sheet: Sheet) -> dict[str, Any]:
    return {name: getattr(sheet, name) for name in ("spans", "rating", "stated_gaf", "version")}


@guard(Can.LABEL)
@require_GET
def note(request: SignedInRequest, item_id: int) -> HttpResponse:
    item = item_in_scope(request, item_id)
    record = item.revision.note
    audit.record_reads(request.user, Event.LABELLING_VIEWED, [record.patient_id], note_id=record.pk)
    shares = progress_by_project([item.project])[item.project_id].shares
    context = {
        "item": item,
        "project": item.project,
        "page": NoteToLabel(request.user, item),
        "share": next((each for each in shares if each.labeller == request.user.username), None),
        "codebook": codebook_for(request.user.synthetic),
    }
    return render(request, "labelling/note.html", context)


@guard(Can.LABEL)
@require_POST
def save(request: SignedInRequest, item_id: int) -> HttpResponse:
    item, form = item_in_scope(request, item_id), EditForm(request.POST)
    return changed(
        request, item, form, lambda: sheets.edit_sheet(actor=request.user, item=item, edit=form.edit)
    )


@guard(Can.LABEL)
@require_POST
def finish(request: SignedInRequest, item_id: int) -> HttpResponse:
    def act() -> Sheet:
        return sheets.finish_sheet(actor=request.user, item=item, seen_version=form.cleaned_data["version"])

    item, form = item_in_scope(request, item_id), FinishForm(request.POST)
    return changed(request, item, form, act)


def changed(request: SignedInRequest, item: Item, form: BaseForm, act: Callable[[], Sheet]) -> HttpResponse:
    """Answers with the sheet as it is stored, refused or not, which brings in what another tab has saved."""

    def stored() -> dict[str, Any]:
        sheet = sheets.own_sheet(request.user, item)
        return {"sheet": state_of(sheet)} if sheet else {}

    return answer(form, lambda: {"sheet": state_of(act())}, stored)


@guard(Can.LABEL)
@require_POST
def reopen(request: SignedInRequest, item_id: int) -> HttpResponse:
    return back_to_note(request, item_id, sheets.reopen_sheet)


@guard(Can.LABEL)
@require_POST
def adjudicate(request: SignedInRequest, item_id: int) -> HttpResponse:
    return back_to_note(request, item_id, sheets.begin_adjudication)


def back_to_note(request: SignedInRequest, item_id: int, service: Callable[..., Sheet]) -> HttpResponse:
    try:
        service(actor=request.user, item=item_in_scope(request, item_id))
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect("labelled_note", item_id)
