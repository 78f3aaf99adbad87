"""The state of background work."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.jobs.models import Job
from clinic_app.jobs.services import retry_failed
from clinic_app.operations.status import current_status

ROWS_A_PAGE = 100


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
