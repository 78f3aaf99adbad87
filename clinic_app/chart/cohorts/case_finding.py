"""A clinician's own patients: with a syndrome that is written but not coded, or fit for a trial."""

from itertools import islice
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.analysis.models import Finding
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
    found, following = {}, None
    if form.is_valid():
        team, code, after = (form.cleaned_data[name] for name in ("team", "syndrome", "after"))
        listed = case_finding.written_not_coded(request.user, code, team and team.pk, after or 0)
        found = dict(islice(listed, PATIENTS_A_PAGE))
        following = next(listed, None) and max(found)
    context = listing(request, list(found))
    mentions = Finding.objects.select_related("note").in_bulk(
        [pk for latest in found.values() for pk in latest.values()]
    )
    lines = [
        (
            patient,
            [
                (SYNDROMES[code].label, mentions[pk])
                for code, pk in found[patient.pk].items()
                if pk in mentions
            ],
        )
        for patient in context["patients"]
    ]
    context |= {"form": form, "lines": lines, "following": following}
    return render(request, "cohorts/uncoded.html", context)


@guard(Can.VIEW_CHART)
def trials(request: SignedInRequest, cohort_id: int | None = None) -> HttpResponse:
    context: dict[str, Any] = {"cohorts": recruiting_from(request.user)}
    if cohort_id:
        cohort = context["cohort"] = get_object_or_404(context["cohorts"], pk=cohort_id)
        pages = Paginator(case_finding.candidates(request.user, cohort), PATIENTS_A_PAGE)
        page = context["page"] = pages.get_page(request.GET.get("page"))
        context |= listing(request, list(page), cohort_id=cohort_id)
    return render(request, "cohorts/trials.html", context)


def listing(request: SignedInRequest, patient_ids: list[int], **detail: int) -> dict[str, Any]:
    visible = patients_visible_to(request.user)
    patients = list(visible.filter(pk__in=patient_ids).order_by("pk").prefetch_related(care_teams()))
    audit.record_reads(request.user, Event.PATIENT_LISTED, [each.pk for each in patients], **detail)
    return {"patients": patients, "has_unread": has_unread_notes(visible)}
