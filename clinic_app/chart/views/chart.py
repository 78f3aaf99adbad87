from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpResponse

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.analysis.selectors import IS_READ, Progress, progress_of
from clinic_app.audit.models import Event
from clinic_app.chart.presenters.changes import Changes
from clinic_app.chart.presenters.syndromes import Syndromes
from clinic_app.chart.presenters.timeline import Timeline
from clinic_app.chart.presenters.trends import Trends
from clinic_app.chart.views.scope import patient_in_scope, patient_page
from clinic_app.jobs.selectors import workers_stalled
from clinic_app.records.models import Note

POINTS_A_PAGE = 100


@guard(Can.VIEW_CHART, logs=Event.CHART_VIEWED)
def overview(request: SignedInRequest, patient_id: int) -> HttpResponse:
    patient = patient_in_scope(request, patient_id)
    # Counted first, so that a note read while the page is being built still brings a refresh.
    unread = progress_of_unread(patient.notes.filter(in_error=False))
    return patient_page(
        request,
        patient,
        "chart/chart.html",
        waiting=unread.count(Progress.WAITING),
        failed=len(unread) - unread.count(Progress.WAITING),
        changes=Changes(patient),
        timeline=Timeline(patient, request.GET.get("page")),
        trends=Trends(patient),
        syndromes=Syndromes(patient),
    )


@guard(Can.VIEW_CHART, logs=Event.CHART_VIEWED)
def table(request: SignedInRequest, patient_id: int) -> HttpResponse:
    """The plots' contents, for keyboards, screen readers and print."""
    patient = patient_in_scope(request, patient_id)
    timeline = Timeline(patient, request.GET.get("page"))
    points = Paginator(Trends(patient).latest_first(), POINTS_A_PAGE).get_page(request.GET.get("entries"))
    return patient_page(request, patient, "chart/table.html", timeline=timeline, points=points)


@guard(Can.VIEW_CHART)
def progress(request: SignedInRequest, patient_id: int) -> HttpResponse:
    """Polled by a page that shows a waiting note: reloads it once there is something new to show."""
    notes = patient_in_scope(request, patient_id).notes.all()
    note_id = request.GET.get("note", "")
    notes = notes.filter(pk=note_id) if note_id.isdecimal() else notes.filter(in_error=False)
    still_waiting = Progress.WAITING in progress_of_unread(notes)
    unchanged = still_waiting and workers_stalled() == ("stalled" in request.GET)
    return HttpResponse(status=204, headers={} if unchanged else {"HX-Refresh": "true"})


def progress_of_unread(notes: QuerySet[Note]) -> list[Progress]:
    return list(progress_of(notes.exclude(IS_READ).select_related("summary")).values())
