from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Case, When
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.audit import log as audit
from clinic_app.audit.models import AuditEntry, Event, Seal, Verification
from clinic_app.audit.verifying import VERIFY
from clinic_app.console.audit.trail import USUAL_DAYS, Trail, TrailForm
from clinic_app.core.errors import Refusal
from clinic_app.core.searches import searched_for, to_results
from clinic_app.jobs.models import Job, Priority
from clinic_app.jobs.services import enqueue
from clinic_app.records.emergencies import accesses_known_to, review_access
from clinic_app.records.models import EmergencyAccess

ACCESSES_A_PAGE = 50


@guard(Can.ADMINISTER)
def audit_log(request: SignedInRequest) -> HttpResponse:
    if request.method == "POST":
        return to_results(request, "user", "event", "since", "until")
    form = TrailForm(request.GET.dict() | {"q": searched_for(request)}, request.user)
    trail = Trail(request.user, form)
    page = render(request, "console/audit/log.html", {"form": form, "trail": trail, "usual_days": USUAL_DAYS})
    audit.record(request.user, Event.AUDIT_VIEWED, **({"of": trail.user.username} if trail.user else {}))
    return page


@guard(Can.ADMINISTER)
def integrity(request: SignedInRequest) -> HttpResponse:
    jobs = Job.objects.filter(kind=VERIFY)
    is_checking = jobs.filter(failed=False).exists()
    if request.method == "POST":
        if not is_checking:
            with transaction.atomic():
                enqueue(VERIFY, {0: 0}, Priority.LONG)
        return redirect("audit_integrity")
    head = Seal.objects.order_by("number").last()
    context = {
        "is_checking": is_checking,
        "has_failed": jobs.filter(failed=True).exists(),
        "head": head,
        "unsealed": AuditEntry.objects.filter(id__gt=head.last_id if head else 0).count(),
        "checks": list(Verification.objects.order_by("-pk")[:10]),
    }
    return render(request, "console/audit/integrity.html", context)


@guard(Can.ADMINISTER)
def emergencies(request: SignedInRequest) -> HttpResponse:
    waiting_first = Case(When(verdict="", then=0), default=1)
    accesses = accesses_known_to(request.user).order_by(waiting_first, "-pk")
    page = Paginator(accesses, ACCESSES_A_PAGE).get_page(request.GET.get("page"))
    audit.record_reads(request.user, Event.PATIENT_LISTED, [each.patient_id for each in page])
    context = {"page": page, "verdicts": EmergencyAccess.Verdict.choices}
    return render(request, "console/audit/emergencies.html", context)


@guard(Can.ADMINISTER)
@require_POST
def review(request: SignedInRequest, access_id: int) -> HttpResponse:
    access = get_object_or_404(accesses_known_to(request.user), pk=access_id)
    try:
        review_access(actor=request.user, access=access, verdict=request.POST.get("verdict", ""))
    except Refusal as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, "Review saved.")
    return redirect("emergency_reviews")
