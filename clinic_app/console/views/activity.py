"""The audit log and the state of background work."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.audit import log as audit
from clinic_app.audit.models import AuditEntry, Event
from clinic_app.console.forms import AuditFilterForm
from clinic_app.jobs.models import Job
from clinic_app.jobs.services import retry_failed
from clinic_app.operations.status import current_status
from clinic_app.records.models import Patient

ROWS_A_PAGE = 100


@guard(Can.ADMINISTER)
def audit_log(request: SignedInRequest) -> HttpResponse:
    form = AuditFilterForm(request.GET, request.user)
    entries = (
        AuditEntry.objects.filter(synthetic=request.user.synthetic).select_related("user").order_by("-id")
    )
    if not form.is_valid():
        entries = entries.none()
    given = form.cleaned_data
    if given.get("number"):
        entries = entries.filter(
            patient_id__in=Patient.objects.filter(number__iexact=given["number"]).values("pk")
        )
    lookups = {"user": given.get("user"), "event": given.get("event"), "id__lt": given.get("before")}
    page = list(entries.filter(**{name: value for name, value in lookups.items() if value})[:ROWS_A_PAGE])
    numbers = dict(
        Patient.objects.filter(pk__in={each.patient_id or 0 for each in page}).values_list("pk", "number")
    )
    audit.record(request.user, Event.AUDIT_VIEWED)
    context = {
        "form": form,
        "rows": [(each, numbers.get(each.patient_id or 0)) for each in page],
        "older_than": page[-1].pk if len(page) == ROWS_A_PAGE else None,
    }
    return render(request, "console/audit.html", context)


@guard(Can.ADMINISTER)
def jobs(request: SignedInRequest) -> HttpResponse:
    if request.method == "POST":
        return retry(request)
    failed = Paginator(Job.objects.filter(failed=True).order_by("-id"), ROWS_A_PAGE)
    context = {"status": current_status(), "page": failed.get_page(request.GET.get("page"))}
    return render(request, "console/jobs.html", context)


def retry(request: SignedInRequest) -> HttpResponse:
    jobs = Job.objects.all()
    if (chosen := request.POST.get("job")) is not None:
        jobs = jobs.filter(pk=chosen[:20]) if chosen.isdecimal() else jobs.none()
    with transaction.atomic():
        retried = retry_failed(jobs)
        audit.record(request.user, Event.JOBS_RETRIED, count=retried)
    messages.success(
        request, f"Queued again: {retried}." if retried else "That had been queued again already."
    )
    return redirect("jobs")
