from functools import partial

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.audit.models import Event
from clinic_app.chart.forms.records import NoteForm
from clinic_app.chart.presenters.note import NotePage
from clinic_app.chart.presenters.picker import options_html
from clinic_app.chart.views.scope import note_in_scope, patient_form, patient_in_scope, patient_page
from clinic_app.core.submission import posted
from clinic_app.jobs.models import Priority
from clinic_app.records import notes
from clinic_app.records.models import Note


@guard(Can.VIEW_CHART, logs=Event.NOTE_VIEWED)
def show(request: SignedInRequest, patient_id: int, note_id: int) -> HttpResponse:
    note = note_in_scope(request, patient_id, note_id)
    page = NotePage(note, expanded_code=request.GET.get("all", ""))
    earlier = note.revisions.filter(number__lt=note.revision_number).defer("text").order_by("-number")
    options = partial(options_html, request.user.synthetic)
    return patient_page(
        request, note.patient, "chart/note.html", note=note, page=page, earlier=earlier, options=options
    )


@guard(Can.VIEW_CHART, logs=Event.NOTE_VIEWED)
def revision(request: SignedInRequest, patient_id: int, note_id: int, number: int) -> HttpResponse:
    note = note_in_scope(request, patient_id, note_id)
    found = get_object_or_404(note.revisions, number=number)
    return patient_page(request, note.patient, "chart/revision.html", note=note, revision=found)


@guard(Can.EDIT_RECORD, logs=Event.RECORD_VIEWED)
def add(request: SignedInRequest, patient_id: int) -> HttpResponse:
    patient = patient_in_scope(request, patient_id)
    note = Note(patient=patient, date=timezone.localdate(), author=request.user.name)
    if (visit_id := request.GET.get("visit", "")).isdecimal():
        note.visit = get_object_or_404(patient.visits, pk=visit_id)
        note.date = note.date if note.visit.is_ongoing else note.visit.start
    form = NoteForm(posted(request), instance=note)

    def save() -> str:
        note.submission = form.cleaned_data["submission"]
        saved = notes.add_note(actor=request.user, note=note, text=form.cleaned_data["text"])
        return reverse("note", args=[patient_id, saved.pk])

    return patient_form(
        request, patient, form, save, "chart/note_form.html", title="New note", done="Note saved."
    )


@guard(Can.EDIT_RECORD, logs=Event.NOTE_VIEWED)
def edit(request: SignedInRequest, patient_id: int, note_id: int) -> HttpResponse:
    note = note_in_scope(request, patient_id, note_id)
    stored_text, title = note.current_revision().text, f"Edit {str(note).replace('Note', 'note', 1)}"
    form = NoteForm(posted(request), instance=note, initial={"text": stored_text})

    def save() -> str:
        text = form.cleaned_data["text"] if "text" in form.edited else stored_text
        notes.edit_note(actor=request.user, note=note, text=text, **form.edit)
        return reverse("note", args=[patient_id, note_id])

    return patient_form(
        request, note.patient, form, save, "chart/note_form.html", title=title, done="Note saved."
    )


@guard(Can.CORRECT_FINDINGS)
@require_POST
def retry(request: SignedInRequest, patient_id: int, note_id: int) -> HttpResponse:
    note = note_in_scope(request, patient_id, note_id)
    with transaction.atomic():
        notes.queue_reading([note.pk], Priority.INTERACTIVE)
    return redirect("note", patient_id, note_id)
