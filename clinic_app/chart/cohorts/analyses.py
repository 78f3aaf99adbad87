"""Asking for an analysis, and its results."""

from collections.abc import Callable

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.chart.cohorts.building import cohort_in_scope
from clinic_app.chart.cohorts.forms import AnalysisForm
from clinic_app.chart.cohorts.tables import Result
from clinic_app.cohorts import downloads, services
from clinic_app.cohorts.models import Analysis
from clinic_app.cohorts.selectors import analyses_of, row_grant_of
from clinic_app.cohorts.standing import checked
from clinic_app.core.errors import Refusal
from clinic_app.jobs.models import Lane
from clinic_app.jobs.selectors import workers_stalled
from ml_engine.cohorts.report import Table


def analysis_in_scope(request: SignedInRequest, analysis_id: int) -> Analysis:
    return checked(get_object_or_404(analyses_of(request.user), pk=analysis_id))


@guard(Can.RESEARCH)
@require_POST
def start(request: SignedInRequest, cohort_id: int) -> HttpResponse:
    cohort, form = cohort_in_scope(request, cohort_id), AnalysisForm(request.POST)
    if not form.is_valid():
        raise BadRequest
    try:
        analysis = services.request_analysis(actor=request.user, cohort=cohort, **form.cleaned_data)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect("cohort", cohort_id)
    return redirect("analysis", analysis.pk)


@guard(Can.RESEARCH)
def show(request: SignedInRequest, analysis_id: int) -> HttpResponse:
    analysis = analysis_in_scope(request, analysis_id)
    tables = [Table(**each) for each in analysis.tables]
    context = {
        "analysis": analysis,
        "tables": {table.name: Result(table) for table in tables},
        "plotted": {table.name: table.rows for table in tables},
        "grant": row_grant_of(request.user),
    }
    page = analysis.kind if analysis.state == Analysis.State.FINISHED else "base"
    return render(request, f"cohorts/analysis/{page}.html", context)


@guard(Can.RESEARCH)
@require_GET
def progress(request: SignedInRequest, analysis_id: int) -> HttpResponse:
    analysis = analysis_in_scope(request, analysis_id)
    if not analysis.is_under_way:
        return HttpResponse(status=204, headers={"HX-Refresh": "true"})
    context = {"analysis": analysis, "stalled": workers_stalled(Lane.LONG)}
    return render(request, "cohorts/parts/progress.html", context)


@guard(Can.RESEARCH)
@require_GET
def table(request: SignedInRequest, analysis_id: int, name: str, suffix: str) -> HttpResponseBase:
    return sent(
        request, analysis_id, lambda analysis: downloads.result_download(request.user, analysis, name, suffix)
    )


@guard(Can.RESEARCH)
@require_GET
def rows(request: SignedInRequest, analysis_id: int, suffix: str) -> HttpResponseBase:
    return sent(
        request, analysis_id, lambda analysis: downloads.rows_download(request.user, analysis, suffix)
    )


def sent(
    request: SignedInRequest, analysis_id: int, file_of: Callable[[Analysis], HttpResponseBase]
) -> HttpResponseBase:
    try:
        return file_of(analysis_in_scope(request, analysis_id))
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect("analysis", analysis_id)
