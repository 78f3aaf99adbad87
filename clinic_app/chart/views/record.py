"""The record page, and editing the patient, visits and diagnoses."""

from copy import copy

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.audit.models import Event
from clinic_app.chart.forms.records import DiagnosisForm, ErrorForm, PatientForm, VisitForm
from clinic_app.chart.presenters.contents import Contents
from clinic_app.chart.views.scope import own_patient, patient_form, patient_in_scope, patient_page
from clinic_app.core.searches import tidied
from clinic_app.core.submission import go_to, posted
from clinic_app.records import services
from clinic_app.records.models import Diagnosis, Patient, Visit


@guard(Can.VIEW_CHART, logs=Event.RECORD_VIEWED)
def contents(request: SignedInRequest, patient_id: int) -> HttpResponse:
    patient = patient_in_scope(request, patient_id)
    # Posted, because words from a note must stay out of URLs and so out of proxies' logs.
    query = tidied(request.POST.get("q", ""))
    found = Contents(patient, query, request.GET)
    return patient_page(request, patient, "chart/record.html", contents=found, query=query)


@guard(Can.VIEW_CHART, logs=Event.RECORD_VIEWED)
def visit(request: SignedInRequest, patient_id: int, visit_id: int) -> HttpResponse:
    patient = patient_in_scope(request, patient_id)
    found = get_object_or_404(patient.visits, pk=visit_id)
    return patient_page(
        request, patient, "chart/visit.html", visit=found, notes=found.notes.order_by("date", "id")
    )


@guard(Can.EDIT_RECORD, logs=Event.RECORD_VIEWED)
def edit_patient(request: SignedInRequest, patient_id: int) -> HttpResponse:
    patient = own_patient(request, patient_id)
    # The form writes into its instance, and the banner must go on showing what is saved.
    form = PatientForm(posted(request), instance=copy(patient))

    def save() -> str:
        services.edit_patient(actor=request.user, patient=form.instance, **form.edit)
        return reverse("record", args=[patient_id])

    return patient_form(request, patient, form, save, title="Edit patient details", done="Details saved.")


@guard(Can.EDIT_RECORD, logs=Event.RECORD_VIEWED)
def edit_visit(request: SignedInRequest, patient_id: int, visit_id: int | None = None) -> HttpResponse:
    patient = patient_in_scope(request, patient_id)
    new = Visit(patient=patient, start=timezone.localdate())
    entry = new if visit_id is None else get_object_or_404(patient.visits, pk=visit_id)
    form = VisitForm(posted(request), instance=entry)

    def save() -> str:
        services.save_entry(actor=request.user, entry=entry, **form.edit)
        return reverse("visit", args=[patient_id, entry.pk])

    return patient_form(
        request, patient, form, save, title="Edit visit" if visit_id else "New visit", done="Visit saved."
    )


@guard(Can.EDIT_RECORD, logs=Event.RECORD_VIEWED)
def edit_diagnosis(
    request: SignedInRequest, patient_id: int, diagnosis_id: int | None = None
) -> HttpResponse:
    patient = patient_in_scope(request, patient_id)
    new = Diagnosis(patient=patient, date=timezone.localdate())
    entry = new if diagnosis_id is None else get_object_or_404(patient.diagnoses, pk=diagnosis_id)
    form = DiagnosisForm(posted(request), instance=entry)

    def save() -> str:
        services.save_entry(actor=request.user, entry=entry, **form.edit)
        return reverse("record", args=[patient_id])

    title = "Edit diagnosis" if diagnosis_id else "New diagnosis"
    return patient_form(request, patient, form, save, title=title, done="Diagnosis saved.")


@guard(Can.EDIT_RECORD, logs=Event.RECORD_VIEWED)
def toggle_error(request: SignedInRequest, patient_id: int, **entry_id: int) -> HttpResponse:
    """Marks the patient, or the one entry that the URL names, as entered in error; or restores it."""
    patient = (patient_in_scope if entry_id else own_patient)(request, patient_id)
    entries = {"note_id": patient.notes, "visit_id": patient.visits, "diagnosis_id": patient.diagnoses}
    record: Patient | services.Entry = copy(patient)
    for name, pk in entry_id.items():
        record = get_object_or_404(entries[name], pk=pk)  # type: ignore[arg-type]
    form = ErrorForm(posted(request), initial={"seen_version": record.version})
    restoring = record.in_error
    if request.method == "POST" and restoring == ("reason" in request.POST):
        messages.error(request, "That has already been done.")
        return go_to(request, reverse("record", args=[patient_id]))
    if restoring:
        del form.fields["reason"]

    def save() -> str:
        seen_version, reason = form.cleaned_data["seen_version"], form.cleaned_data.get("reason")
        services.set_in_error(actor=request.user, record=record, seen_version=seen_version, reason=reason)
        return reverse("record", args=[patient_id])

    action = "Restore" if restoring else "Mark as entered in error"
    intro = (
        "It returns to the chart and lists."
        if restoring
        else "It leaves the chart and lists, but is kept and can be restored."
    )
    done = "Restored." if restoring else "Marked as entered in error."
    return patient_form(
        request, patient, form, save, title=f"{action}: {record}", intro=intro, submit=action, done=done
    )
