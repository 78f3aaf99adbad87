"""The questionnaire across patients: what waits for a clinician, its report and its items."""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.chart.screening.report import Report
from clinic_app.screening import editions, selectors

A_PAGE = 50


@guard(Can.VIEW_CHART)
def outstanding(request: SignedInRequest) -> HttpResponse:
    page = Paginator(selectors.outstanding(request.user), A_PAGE).get_page(request.GET.get("page"))
    audit.record_reads(request.user, Event.PATIENT_LISTED, [each.patient_id for each in page])
    return render(request, "screening/outstanding.html", {"page": page})


@guard(Can.USE_ACCOUNT)
def report(request: SignedInRequest, edition_id: int | None = None) -> HttpResponse:
    bank, in_use = editions.in_use(request.user.synthetic)
    known = editions.all_forms(request.user.synthetic)
    edition = in_use if edition_id is None else get_object_or_404(known, pk=edition_id)
    context = {"edition": edition, "is_in_use": edition == in_use}
    report = Report(editions.forms_in(edition), editions.bank_in(bank))
    return render(request, "screening/report.html", context | {"report": report})


@guard(Can.USE_ACCOUNT)
def items(request: SignedInRequest) -> HttpResponse:
    bank = editions.bank_in(editions.in_use(request.user.synthetic)[0])
    return render(request, "screening/items.html", {"bank": bank, "items": bank.items.values()})
