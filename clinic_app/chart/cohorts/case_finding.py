"""A clinician's own patients: with a syndrome that is written but not coded, or fit for a trial."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.chart.cohorts.forms import UncodedForm
from clinic_app.cohorts import case_finding
from clinic_app.cohorts.selectors import has_unread_notes, recruiting_from
from clinic_app.records.selectors import care_teams, patients_visible_to
from ml_engine.codebook import SYNDROMES

PATIENTS_A_PAGE = 50


@guard(Can.VIEW_CHART)
def uncoded(request: SignedInRequest) -> HttpResponse:
    form = UncodedForm(request.GET, request.user)
    found = {}
    if form.is_valid():
        team, code = form.cleaned_data["team"], form.cleaned_data["syndrome"]
        found = case_finding.written_not_coded(request.user, code, team and team.pk)
    context = listing(request, list(found))
    mentions = case_finding.latest_mentions({each.pk: found[each.pk] for each in context["patients"]})
    lines = [
        (patient, [(SYNDROMES[each.code].label, each) for each in mentions[patient.pk]])
        for patient in context["patients"]
    ]
    return render(request, "cohorts/uncoded.html", context | {"form": form, "lines": lines})


@guard(Can.VIEW_CHART)
def trials(request: SignedInRequest, cohort_id: int | None = None) -> HttpResponse:
    context: dict[str, Any] = {"cohorts": recruiting_from(request.user)}
    if cohort_id:
        cohort = context["cohort"] = get_object_or_404(context["cohorts"], pk=cohort_id)
        context |= listing(request, case_finding.candidates(request.user, cohort), cohort_id=cohort_id)
    return render(request, "cohorts/trials.html", context)


def listing(request: SignedInRequest, patient_ids: list[int], **detail: int) -> dict[str, Any]:
    visible = patients_visible_to(request.user)
    page = Paginator(patient_ids, PATIENTS_A_PAGE).get_page(request.GET.get("page"))
    patients = list(visible.filter(pk__in=page.object_list).order_by("pk").prefetch_related(care_teams()))
    audit.record_reads(request.user, Event.PATIENT_LISTED, [each.pk for each in patients], **detail)
    return {"page": page, "patients": patients, "has_unread": has_unread_notes(visible)}
