from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.alerts import services
from clinic_app.audit.models import Event
from clinic_app.chart.forms.care import AcknowledgementForm, ActionForm
from clinic_app.chart.presenters.work import alert_cards
from clinic_app.chart.views.scope import patient_form, patient_in_scope
from clinic_app.core.submission import posted


@guard(Can.HANDLE_ALERTS, logs=Event.RECORD_VIEWED)
def acknowledge(request: SignedInRequest, patient_id: int, alert_id: int) -> HttpResponse:
    patient = patient_in_scope(request, patient_id)
    alert = get_object_or_404(patient.alerts, pk=alert_id)
    # Loaded after the version, so the page shows at least the disclosures that the version stands for.
    shown_version, [card] = alert.version, alert_cards(patient.alerts.filter(pk=alert_id))
    form = AcknowledgementForm(posted(request), patient, request.user)
    form.initial["seen_version"] = shown_version

    def save() -> str:
        seen_version, what_was_done = form.cleaned_data["seen_version"], form.cleaned_data["what_was_done"]
        services.acknowledge(
            actor=request.user,
            alert=alert,
            seen_version=seen_version,
            what_was_done=what_was_done,
            action=form.follow_up,
        )
        return reverse("home")

    return patient_form(
        request, patient, form, save, "chart/alert.html", card=card, done="Alert acknowledged."
    )


@guard(Can.HANDLE_ALERTS, logs=Event.RECORD_VIEWED)
def add_action(request: SignedInRequest, patient_id: int) -> HttpResponse:
    patient = patient_in_scope(request, patient_id)
    form = ActionForm(posted(request), patient, request.user)

    def save() -> str:
        services.add_action(actor=request.user, action=form.instance)
        return reverse("care", args=[patient_id])

    return patient_form(request, patient, form, save, title="New action", done="Action added.")


@guard(Can.HANDLE_ALERTS)
@require_POST
def complete_action(request: SignedInRequest, patient_id: int, action_id: int) -> HttpResponse:
    action = get_object_or_404(patient_in_scope(request, patient_id).actions, pk=action_id)
    services.complete_action(actor=request.user, action=action)
    messages.success(request, "Action marked as done.")
    return redirect("care", patient_id) if "stay" in request.POST else redirect("home")
