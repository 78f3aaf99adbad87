"""The meeting's pages."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.models import Team
from clinic_app.accounts.roles import Can
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.chart.crisis.caseload import VIEWS, Caseload
from clinic_app.chart.crisis.forms import ScheduleForm
from clinic_app.chart.crisis.meeting import Meeting
from clinic_app.core.searches import searched_for, to_results
from clinic_app.core.submission import form_page, posted
from clinic_app.crisis import selectors, services
from clinic_app.crisis.models import CrisisList, Schedule
from clinic_app.crisis.wording import CAUTION
from clinic_app.jobs.models import Lane
from clinic_app.jobs.selectors import workers_stalled


def team_in_scope(request: SignedInRequest, team_id: int) -> Team:
    return get_object_or_404(request.user.teams, pk=team_id)


def list_in_scope(request: SignedInRequest, list_id: int) -> CrisisList:
    return get_object_or_404(selectors.lists_visible_to(request.user), pk=list_id)


def state_of(team: Team) -> str:
    """Changes whenever the team's page has something new to say about the making of its list."""
    newest = team.crisis_lists.order_by("-pk").values_list("pk", "frozen_at").first()
    if not newest:
        return "none"
    if newest[1]:
        return f"frozen-{newest[0]}"
    if selectors.has_failed(selectors.FREEZE, team.synthetic):
        return "failed"
    return "stalled" if workers_stalled(Lane.LONG) else "making"


@guard(Can.VIEW_CHART)
def latest(request: SignedInRequest, team_id: int | None = None) -> HttpResponse:
    team = request.user.teams.first() if team_id is None else team_in_scope(request, team_id)
    if not team:
        return render(request, "crisis/list.html")
    # Read first, so that a list frozen while the page is being built still brings a refresh.
    state = state_of(team)
    crisis_list = selectors.frozen_lists().filter(team=team).first()
    if not crisis_list:
        has_caseload = selectors.open_periods().filter(team=team).exists()
        return render(
            request, "crisis/list.html", {"team": team, "state": state, "has_caseload": has_caseload}
        )
    is_overdue = crisis_list.date < Schedule.of(team).week_of(timezone.localdate())
    return meeting_page(request, crisis_list, "crisis/list.html", state=state, is_overdue=is_overdue)


@guard(Can.VIEW_CHART)
def dated(request: SignedInRequest, list_id: int) -> HttpResponse:
    return meeting_page(request, list_in_scope(request, list_id), "crisis/list.html")


@guard(Can.VIEW_CHART)
def minutes(request: SignedInRequest, list_id: int) -> HttpResponse:
    return meeting_page(request, list_in_scope(request, list_id), "crisis/minutes.html")


def meeting_page(
    request: SignedInRequest, crisis_list: CrisisList, template: str, **context: Any
) -> HttpResponse:
    meeting = Meeting(crisis_list, request.user)
    audit.record_reads(request.user, Event.CRISIS_LIST_VIEWED, meeting.patient_ids, list_id=crisis_list.pk)
    shared = {"team": crisis_list.team, "list": crisis_list, "meeting": meeting, "caution": CAUTION}
    return render(request, template, shared | context)


@guard(Can.VIEW_CHART)
def caseload(request: SignedInRequest, list_id: int) -> HttpResponse:
    crisis_list, asked = list_in_scope(request, list_id), request.GET
    if request.method == "POST":
        return to_results(request)
    found = Caseload(
        crisis_list, request.user, asked.get("view", ""), searched_for(request), asked.get("page")
    )
    audit.record_reads(request.user, Event.CRISIS_LIST_VIEWED, found.patient_ids, list_id=list_id)
    context = {
        "team": crisis_list.team,
        "list": crisis_list,
        "caseload": found,
        "views": VIEWS,
        "caution": CAUTION,
    }
    return render(request, "crisis/caseload.html", context)


@guard(Can.VIEW_CHART)
def progress(request: SignedInRequest, team_id: int) -> HttpResponse:
    """Polled while a list is awaited. It shows no patient."""
    unchanged = request.GET.get("state") == state_of(team_in_scope(request, team_id))
    return HttpResponse(status=204, headers={} if unchanged else {"HX-Refresh": "true"})


@guard(Can.HANDLE_ALERTS)
@require_POST
def make_now(request: SignedInRequest, team_id: int) -> HttpResponse:
    services.request_list(actor=request.user, team=team_in_scope(request, team_id))
    messages.success(request, "A new list has been asked for.")
    return redirect("crisis_team", team_id)


@guard(Can.HANDLE_ALERTS)
def schedule(request: SignedInRequest, team_id: int) -> HttpResponse:
    team, back = team_in_scope(request, team_id), reverse("crisis_team", args=[team_id])
    form = ScheduleForm(posted(request), instance=Schedule.of(team))

    def save() -> str:
        services.save_schedule(actor=request.user, schedule=form.instance, **form.edit)
        return back

    intro = "This applies from the next list. Those already made stay as they are."
    return form_page(
        request, form, save, title=f"{team}: the crisis list", intro=intro, cancel=back, done="Saved."
    )
