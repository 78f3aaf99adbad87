"""Bringing patients into a team's care, and moving them on."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.accounts.selectors import teams_known_to
from clinic_app.audit.models import Event
from clinic_app.chart.forms.care import (
    DischargeForm,
    JoinForm,
    PeriodForm,
    RegistrationForm,
    ReturnForm,
    TransferForm,
)
from clinic_app.chart.presenters.work import action_cards, alert_cards
from clinic_app.chart.views.scope import own_patient, patient_form, patient_in_scope, patient_page
from clinic_app.core.forms import offer
from clinic_app.core.submission import form_page, go_to, posted
from clinic_app.records import care
from clinic_app.records.models import TeamPeriod, spelled
from clinic_app.records.selectors import patients_visible_to
from clinic_app.records.services import register_patient


@guard(Can.VIEW_CHART, logs=Event.RECORD_VIEWED)
def overview(request: SignedInRequest, patient_id: int) -> HttpResponse:
    patient = patient_in_scope(request, patient_id)
    return patient_page(
        request,
        patient,
        "chart/care.html",
        periods=patient.periods.select_related("team", "keyworker").order_by("-start", "-id"),
        alerts=alert_cards(patient.alerts.order_by("-raised_at")),
        actions=action_cards(patient.actions.order_by("-due")),
        named=patient.named_staff.select_related("user").order_by("user__name"),
        emergencies=patient.emergency_accesses.select_related("user").order_by("-pk"),
    )


@guard(Can.EDIT_RECORD)
def register(request: SignedInRequest) -> HttpResponse:
    form = RegistrationForm(posted(request), request.user)

    def save() -> str:
        period = {name: form.cleaned_data[name] for name in ("team", "start", "keyworker")}
        register_patient(actor=request.user, patient=form.instance, **period)
        return reverse("chart", args=[form.instance.pk])

    return form_page(request, form, save, title="New patient", done="Patient added.")


@guard(Can.EDIT_RECORD)
def take_back(request: SignedInRequest) -> HttpResponse:
    form = ReturnForm(posted(request), teams=request.user.teams.all())

    def save() -> str:
        return reverse("chart", args=[care.take_back(actor=request.user, **form.cleaned_data).pk])

    intro = "For someone whom any team has discharged. Their earlier record comes with them."
    return form_page(
        request, form, save, title="Returning patient", intro=intro, done="The patient is back with the team."
    )


@guard(Can.EDIT_RECORD, logs=Event.RECORD_VIEWED)
def join(request: SignedInRequest, patient_id: int) -> HttpResponse:
    patient = own_patient(request, patient_id)
    current = patient.periods.filter(end=None).values("team")
    form = JoinForm(posted(request), teams=teams_known_to(request.user).exclude(pk__in=current))

    def save() -> str:
        care.join_team(actor=request.user, patient=patient, **form.cleaned_data)
        return after_move(request, patient_id)

    intro = "The team sees the whole record and shares the patient's alerts."
    return patient_form(request, patient, form, save, title="Add a team", intro=intro, done="Team added.")


@guard(Can.EDIT_RECORD, logs=Event.RECORD_VIEWED)
def edit(request: SignedInRequest, patient_id: int, period_id: int) -> HttpResponse:
    period = own_period(request, patient_id, period_id)
    form = PeriodForm(posted(request), period)

    def save() -> str:
        care.edit_period(actor=request.user, period=period, **form.edit)
        return after_move(request, patient_id)

    return patient_form(request, period.patient, form, save, title=f"Time with {period.team}", done="Saved.")


@guard(Can.EDIT_RECORD, logs=Event.RECORD_VIEWED)
def transfer(request: SignedInRequest, patient_id: int, period_id: int) -> HttpResponse:
    period = own_period(request, patient_id, period_id)
    form = TransferForm(posted(request), initial={"seen_version": period.version})
    offer(form, "to", teams_known_to(request.user).exclude(pk=period.team_id), empty="Choose a team")
    intro = "Open alerts and actions go to the new team, and this team no longer sees the record."
    if period.patient.restricted:
        intro += " The record is restricted: name someone of the new team first, or nobody will see it."
    return leave(
        request, period, form, title=f"Transfer from {period.team}", intro=intro, done="Patient transferred."
    )


@guard(Can.EDIT_RECORD, logs=Event.RECORD_VIEWED)
def discharge(request: SignedInRequest, patient_id: int, period_id: int) -> HttpResponse:
    period = own_period(request, patient_id, period_id)
    form = DischargeForm(posted(request), initial={"seen_version": period.version})
    intro = "Unless another team has the patient, this team keeps the record and any open alerts and actions."
    return leave(
        request, period, form, title=f"Discharge from {period.team}", intro=intro, done="Patient discharged."
    )


def leave(request: SignedInRequest, period: TeamPeriod, form: DischargeForm, **words: str) -> HttpResponse:
    if period.end:
        messages.error(request, f"The patient already left {period.team}, on {spelled(period.end)}.")
        return go_to(request, reverse("care", args=[period.patient_id]))

    def save() -> str:
        care.leave_team(actor=request.user, period=period, **form.cleaned_data)
        return after_move(request, period.patient_id)

    return patient_form(request, period.patient, form, save, **words)


def own_period(request: SignedInRequest, patient_id: int, period_id: int) -> TeamPeriod:
    periods = own_patient(request, patient_id).periods
    return get_object_or_404(periods, team__in=request.user.team_ids, pk=period_id)


def after_move(request: SignedInRequest, patient_id: int) -> str:
    still_mine = patients_visible_to(request.user).filter(pk=patient_id).exists()
    return reverse("care", args=[patient_id]) if still_mine else reverse("home")
