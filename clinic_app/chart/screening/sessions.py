"""One patient's questionnaires."""

from urllib.parse import urlsplit

import segno
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.audit.models import Event
from clinic_app.chart.forms.records import ErrorForm
from clinic_app.chart.screening.forms import ConfirmationForm, DiagnosisForm, LinkForm
from clinic_app.chart.views.scope import patient_form, patient_in_scope, patient_page
from clinic_app.core.errors import Refusal, Stale
from clinic_app.core.forms import carry_version
from clinic_app.core.submission import posted
from clinic_app.screening import services
from clinic_app.screening.editions import setup_of
from clinic_app.screening.models import Questionnaire
from clinic_app.screening.results import Result
from clinic_app.screening.selectors import disclosures_in, interview_of, with_editions
from clinic_app.screening.steps import Reply, Screen
from clinic_app.screening.views import link_to

A_PAGE = 25


def in_scope(request: SignedInRequest, patient_id: int, questionnaire_id: int) -> Questionnaire:
    questionnaires = patient_in_scope(request, patient_id).questionnaires.all()
    return get_object_or_404(with_editions(questionnaires), pk=questionnaire_id)


def address_of(questionnaire: Questionnaire) -> str:
    return reverse("questionnaire", args=[questionnaire.patient_id, questionnaire.pk])


@guard(Can.VIEW_CHART, logs=Event.QUESTIONNAIRE_VIEWED)
def history(request: SignedInRequest, patient_id: int) -> HttpResponse:
    patient = patient_in_scope(request, patient_id)
    latest_first = with_editions(patient.questionnaires.order_by("-started_at", "-pk"))
    page = Paginator(latest_first, A_PAGE).get_page(request.GET.get("page"))
    return patient_page(
        request,
        patient,
        "screening/history.html",
        page=page,
        results=[Result(each) for each in page],
        link_form=LinkForm(),
        has_contacts=bool(setup_of(patient.synthetic).crisis_contacts),
    )


@guard(Can.VIEW_CHART, logs=Event.QUESTIONNAIRE_VIEWED)
def show(request: SignedInRequest, patient_id: int, questionnaire_id: int) -> HttpResponse:
    questionnaire = in_scope(request, patient_id, questionnaire_id)
    return patient_page(
        request,
        questionnaire.patient,
        "screening/result.html",
        questionnaire=questionnaire,
        result=Result(questionnaire),
        disclosures=disclosures_in(questionnaire),
    )


@guard(Can.EDIT_RECORD)
@require_POST
def start(request: SignedInRequest, patient_id: int) -> HttpResponse:
    patient = patient_in_scope(request, patient_id)
    try:
        started = services.start_rating(
            actor=request.user, patient=patient, whole_bank="whole" in request.POST
        )
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect("questionnaires", patient_id)
    return redirect("rate_questionnaire", patient_id, started.pk, 1)


@guard(Can.EDIT_RECORD, logs=Event.QUESTIONNAIRE_VIEWED)
@require_POST
def issue_link(request: SignedInRequest, patient_id: int) -> HttpResponse:
    """Answers with the link itself and not a redirect, because the link is not kept."""
    patient, form = patient_in_scope(request, patient_id), LinkForm(request.POST)
    try:
        if not form.is_valid():
            raise Refusal("Choose how long the link works for.")
        questionnaire, secret = services.issue_link(actor=request.user, patient=patient, **form.cleaned_data)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect("questionnaires", patient_id)
    link = link_to(request, secret)
    return patient_page(
        request,
        patient,
        "screening/link.html",
        questionnaire=questionnaire,
        link=link,
        code=segno.make_qr(link, error="m").svg_data_uri(scale=6, light="#fff"),
        is_local=urlsplit(link).hostname in ("127.0.0.1", "localhost"),
    )


@guard(Can.EDIT_RECORD, logs=Event.QUESTIONNAIRE_VIEWED)
def rate(
    request: SignedInRequest, patient_id: int, questionnaire_id: int, position: int | None = None
) -> HttpResponse:
    questionnaire, ids = in_scope(request, patient_id, questionnaire_id), (patient_id, questionnaire_id)
    interview = interview_of(questionnaire, by_patient=False)
    if "finish" in request.POST:
        services.finish(actor=request.user, questionnaire=questionnaire)
        return redirect("resume_questionnaire", *ids)
    if reply := Reply.read(request.POST, interview, to_patient=False):
        taken = services.answer(
            actor=request.user, questionnaire=questionnaire, item=reply.item, level=reply.level
        )
        if not taken:
            messages.error(request, "That rating was not saved: the questionnaire had moved on elsewhere.")
        if taken and position is not None:
            return redirect("rate_questionnaire", *ids, position + 1)
        return redirect("resume_questionnaire", *ids)
    if not services.is_open_to(request.user, questionnaire):
        return redirect(address_of(questionnaire))
    screen = Screen(interview, position, to_patient=False)
    if screen.position != position:
        return redirect("rate_questionnaire", *ids, screen.position)
    return patient_page(
        request,
        questionnaire.patient,
        "screening/rate.html",
        questionnaire=questionnaire,
        screen=screen,
        unanswered=request.method == "POST",
    )


@guard(Can.EDIT_RECORD, logs=Event.QUESTIONNAIRE_VIEWED)
def confirm(request: SignedInRequest, patient_id: int, questionnaire_id: int) -> HttpResponse:
    questionnaire = in_scope(request, patient_id, questionnaire_id)
    if questionnaire.step != Questionnaire.Step.REPORTED and request.method != "POST":
        return redirect(address_of(questionnaire))
    form = ConfirmationForm(posted(request), Result(questionnaire).entries)

    def save() -> str:
        services.confirm(actor=request.user, questionnaire=questionnaire, ratings=form.cleaned_data)
        return reverse("resume_questionnaire", args=[patient_id, questionnaire_id])

    page = {
        "questionnaire": questionnaire,
        "disclosures": disclosures_in(questionnaire),
        "done": "Ratings saved.",
    }
    return patient_form(request, questionnaire.patient, form, save, "screening/confirm.html", **page)


@guard(Can.EDIT_RECORD)
@require_POST
def revoke(request: SignedInRequest, patient_id: int, questionnaire_id: int) -> HttpResponse:
    questionnaire = in_scope(request, patient_id, questionnaire_id)
    services.revoke(actor=request.user, questionnaire=questionnaire)
    return redirect(address_of(questionnaire))


@guard(Can.EDIT_RECORD, logs=Event.QUESTIONNAIRE_VIEWED)
def diagnose(request: SignedInRequest, patient_id: int, questionnaire_id: int) -> HttpResponse:
    questionnaire = in_scope(request, patient_id, questionnaire_id)
    saved = {"diagnosis": questionnaire.diagnosis, "seen_version": questionnaire.version}
    form = DiagnosisForm(posted(request), initial=saved)

    def save() -> str:
        try:
            services.record_diagnosis(actor=request.user, questionnaire=questionnaire, **form.cleaned_data)
        except Stale:
            carry_version(form, questionnaire.version)
            raise
        return address_of(questionnaire)

    page = {"title": "Confirmed diagnosis", "cancel": address_of(questionnaire), "done": "Diagnosis saved."}
    return patient_form(request, questionnaire.patient, form, save, "screening/form.html", **page)


@guard(Can.EDIT_RECORD, logs=Event.QUESTIONNAIRE_VIEWED)
def strike_out(request: SignedInRequest, patient_id: int, questionnaire_id: int) -> HttpResponse:
    questionnaire = in_scope(request, patient_id, questionnaire_id)
    form = ErrorForm(posted(request), initial={"seen_version": questionnaire.version})

    def save() -> str:
        services.strike_out(
            actor=request.user, questionnaire=questionnaire, reason=form.cleaned_data["reason"]
        )
        return address_of(questionnaire)

    return patient_form(
        request,
        questionnaire.patient,
        form,
        save,
        "screening/form.html",
        title="Mark this questionnaire as entered in error",
        intro="Its result leaves the chart and its link stops working. Any alert stays until acknowledged.",
        cancel=address_of(questionnaire),
        done="Marked as entered in error.",
    )
