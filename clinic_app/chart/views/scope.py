"""From the ids in a URL to records that the user may see. A child is always looked up through its patient."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.forms import BaseForm
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils import timezone

from clinic_app.accounts.guard import SignedInRequest
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.chart.presenters.banner import Banner
from clinic_app.core.errors import OutOfReach
from clinic_app.core.submission import form_page
from clinic_app.records.models import Note, Patient
from clinic_app.records.selectors import emergency_accesses_of, patients_visible_to


def patient_in_scope(request: SignedInRequest, patient_id: int) -> Patient:
    if patient := patients_visible_to(request.user).filter(pk=patient_id).first():
        return patient
    if not (access := emergency_accesses_of(request.user).filter(patient__pk=patient_id).first()):
        raise why_out_of_reach(request, patient_id)
    access.patient.emergency = access
    return access.patient


def why_out_of_reach(request: SignedInRequest, patient_id: int) -> Http404:
    """Says more than "not found" only to someone who knows of the patient already."""
    is_saving = request.method == "POST"
    if kept := patients_visible_to(request.user).filter(duplicates=patient_id).first():
        audit.record(request.user, Event.PATIENT_LISTED, kept)
        advice = f"It was a duplicate, and all of it is now in record {kept.number}."
        if is_saving:
            advice += " Nothing was saved: copy what you wrote, and enter it there."
        link = ("Open that record", reverse("chart", args=[kept.pk]))
        return OutOfReach("This record has been merged", advice, link)
    lately = timezone.now() - timedelta(days=1)
    if request.user.emergency_accesses.filter(patient=patient_id, expires_at__gt=lately).exists():
        advice = "If you still need the record, ask for it again."
        if is_saving:
            advice = "Nothing was saved. Ask for emergency access again in another tab, then try again here."
        link = ("Emergency access", reverse("emergency_access"))
        return OutOfReach("Your emergency access has ended", advice, link)
    return Http404()


def own_patient(request: SignedInRequest, patient_id: int) -> Patient:
    """For what emergency access does not allow: exports, and changes to the patient's details or teams."""
    return get_object_or_404(patients_visible_to(request.user), pk=patient_id)


def note_in_scope(request: SignedInRequest, patient_id: int, note_id: int) -> Note:
    notes = patient_in_scope(request, patient_id).notes.select_related("summary", "visit")
    return get_object_or_404(notes, pk=note_id)


def patient_page(request: SignedInRequest, patient: Patient, template: str, **context: Any) -> HttpResponse:
    return render(request, template, {"patient": patient, "banner": Banner(patient), **context})


def patient_form(
    request: SignedInRequest,
    patient: Patient,
    form: BaseForm,
    save: Callable[[], str],
    template: str = "chart/form.html",
    **context: Any,
) -> HttpResponse:
    return form_page(
        request, form, save, template=template, patient=patient, banner=Banner(patient), **context
    )
