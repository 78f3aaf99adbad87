"""One patient in one list: the reasons, and what the team decides."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.alerts import services as alerts
from clinic_app.audit.models import Event
from clinic_app.chart.crisis.forms import ReviewForm
from clinic_app.chart.crisis.lists import list_in_scope
from clinic_app.chart.crisis.meeting import departure_of
from clinic_app.chart.crisis.scores import ShownScore
from clinic_app.chart.views.scope import patient_form, patient_in_scope
from clinic_app.core.errors import Stale
from clinic_app.core.forms import carry_version
from clinic_app.core.submission import posted
from clinic_app.crisis import selectors, services
from clinic_app.crisis.wording import CAUTION


@guard(Can.HANDLE_ALERTS, logs=Event.CRISIS_LIST_VIEWED)
def review(request: SignedInRequest, patient_id: int, list_id: int) -> HttpResponse:
    patient, crisis_list = patient_in_scope(request, patient_id), list_in_scope(request, list_id)
    score = crisis_list.scores.filter(patient=patient).first()
    reviews = list(
        selectors.reviews_of(crisis_list).filter(patient=patient).select_related("author", "action__owner")
    )
    period = patient.periods.filter(team=crisis_list.team_id).order_by("start", "pk").last()
    is_listed = bool(reviews or (score and score.listed))
    form = ReviewForm(posted(request), patient, request.user, is_listed=is_listed)
    form.initial["seen_version"] = len(reviews)
    if period and period.keyworker_id:
        form.initial["owner"] = period.keyworker_id
    back = reverse("crisis_dated", args=[list_id])

    def save() -> str:
        try:
            services.record_review(
                actor=request.user, crisis_list=crisis_list, patient=patient, **form.review
            )
        except Stale:
            carry_version(form, len(reviews))
            raise
        return f"{back}#patient-{patient_id}"

    return patient_form(
        request,
        patient,
        form,
        save,
        "crisis/review.html",
        list=crisis_list,
        shown=score and ShownScore(score),
        reviews=reviews,
        departure=departure_of(patient, period),
        caution=CAUTION,
        title="Record the team's view" if is_listed else "Add to the list",
        submit="Save" if is_listed else "Add to the list",
        cancel=back,
        done="Saved." if is_listed else "Added to the list.",
    )


@guard(Can.HANDLE_ALERTS)
@require_POST
def complete_action(request: SignedInRequest, patient_id: int, list_id: int, action_id: int) -> HttpResponse:
    action = get_object_or_404(patient_in_scope(request, patient_id).actions, pk=action_id)
    alerts.complete_action(actor=request.user, action=action)
    messages.success(request, "Action marked as done.")
    return redirect("crisis_dated", list_id)
