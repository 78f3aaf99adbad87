"""Emergency access, and restricting a record."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.alerts.selectors import sealed_alerts
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.chart.access.forms import EmergencyForm, ReasonForm
from clinic_app.chart.views.care import after_move
from clinic_app.chart.views.scope import own_patient, patient_form, patient_in_scope
from clinic_app.core.submission import form_page, posted
from clinic_app.records import emergencies
from clinic_app.records.forms import RestrictionForm
from clinic_app.records.models import Patient
from clinic_app.records.restriction import restrict
from clinic_app.records.selectors import emergency_accesses_of, patients_visible_to

TERMS = (
    f"The record opens at once, for {emergencies.HOURS} hours. Every page that you open is logged,"
    " the patient's team can see that you came, and an administrator reviews it."
)


@guard(Can.OPEN_IN_EMERGENCY)
def emergency(request: SignedInRequest) -> HttpResponse:
    form = EmergencyForm(posted(request))
    still_open = list(emergency_accesses_of(request.user))
    audit.record_reads(request.user, Event.PATIENT_LISTED, [each.patient_id for each in still_open])

    def find() -> Patient:
        given = form.cleaned_data
        return emergencies.identify(actor=request.user, who=given["who"], birth_date=given["birth_date"])

    intro = f"For urgent care of another team's patient, or of one whose record is restricted. {TERMS}"
    return emergency_page(request, form, find, "chart", intro=intro, still_open=still_open)


@guard(Can.OPEN_IN_EMERGENCY)
def sealed_alert(request: SignedInRequest, alert_id: int) -> HttpResponse:
    alert = get_object_or_404(sealed_alerts(request.user), pk=alert_id)
    intro = f"This alert is on a restricted record, and none of its named staff has dealt with it. {TERMS}"
    return emergency_page(request, ReasonForm(posted(request)), lambda: alert.patient, "care", intro=intro)


def emergency_page(
    request: SignedInRequest, form: ReasonForm, find: Callable[[], Patient], route: str, **context: Any
) -> HttpResponse:
    def save() -> str:
        patient = find()
        if not patients_visible_to(request.user).filter(pk=patient.pk).exists():
            emergencies.open_access(actor=request.user, patient=patient, reason=form.cleaned_data["reason"])
        return reverse(route, args=[patient.pk])

    words = {
        "title": "Emergency access",
        "submit": "Open the record",
        "done": "Check that this is the right patient.",
    }
    return form_page(request, form, save, template="access/emergency.html", **words, **context)


@guard(Can.OPEN_IN_EMERGENCY)
@require_POST
def end_emergency(request: SignedInRequest, patient_id: int) -> HttpResponse:
    patient = patient_in_scope(request, patient_id)
    emergencies.end_access(actor=request.user, holder=request.user, patient=patient)
    messages.success(request, "Emergency access has ended.")
    return redirect("home")


@guard(Can.EDIT_RECORD, logs=Event.RECORD_VIEWED)
def restriction(request: SignedInRequest, patient_id: int) -> HttpResponse:
    patient = own_patient(request, patient_id)
    form = RestrictionForm(posted(request), patient)

    def save() -> str:
        restrict(actor=request.user, patient=patient, **form.change)
        return after_move(request, patient_id)

    intro = (
        "Only those you tick will find this patient, in any list, search or export. Tick yourself to keep"
        " access. Others can still open the record in an emergency, which is reviewed."
    )
    return patient_form(request, patient, form, save, title="Restrict the record", intro=intro, done="Saved.")
