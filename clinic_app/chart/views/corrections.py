from collections.abc import Callable

from django.contrib import messages
from django.forms import Form
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.analysis import corrections
from clinic_app.chart.forms.corrections import ConceptForm, DismissalForm, JudgementForm
from clinic_app.chart.views.scope import note_in_scope
from clinic_app.core.errors import Refusal
from clinic_app.records.models import Note


@guard(Can.CORRECT_FINDINGS)
@require_POST
def judge(request: SignedInRequest, patient_id: int, note_id: int) -> HttpResponse:
    note, form = note_in_scope(request, patient_id, note_id), JudgementForm(request.POST)

    def save() -> str:
        corrections.judge_finding(
            actor=request.user, note=note, seen=form.seen, place=form.place, verdict=form.verdict
        )
        return f"Finding {form.verdict}." if form.verdict != "undone" else "Correction undone."

    return back_to_note(request, note, form, save)


@guard(Can.CORRECT_FINDINGS)
@require_POST
def add_or_change(request: SignedInRequest, patient_id: int, note_id: int) -> HttpResponse:
    note, form = note_in_scope(request, patient_id, note_id), ConceptForm(request.POST)

    def save() -> str:
        actor, data = request.user, form.cleaned_data
        if data["place"]:
            corrections.change_finding(
                actor=actor, note=note, seen=form.seen, place=data["place"], concept=form.chosen
            )
            return "Finding changed."
        corrections.add_finding(
            actor=actor,
            note=note,
            seen=form.seen,
            words=data["words"],
            start=data["start"],
            concept=form.chosen,
        )
        return "Finding added."

    return back_to_note(request, note, form, save)


@guard(Can.CORRECT_FINDINGS)
@require_POST
def dismiss(request: SignedInRequest, patient_id: int, note_id: int) -> HttpResponse:
    note, form = note_in_scope(request, patient_id, note_id), DismissalForm(request.POST)

    def save() -> str:
        correction_id = form.cleaned_data["correction_id"]
        corrections.dismiss_correction(
            actor=request.user, note=note, seen=form.seen, correction_id=correction_id
        )
        return "Marked as reviewed."

    return back_to_note(request, note, form, save)


def back_to_note(request: SignedInRequest, note: Note, form: Form, save: Callable[[], str]) -> HttpResponse:
    if not form.is_valid():
        messages.error(
            request, " ".join(["Nothing was changed.", *(str(each[0]) for each in form.errors.values())])
        )
    else:
        try:
            messages.success(request, save())
        except Refusal as refusal:
            messages.error(request, str(refusal))
    return redirect("note", note.patient_id, note.pk)
