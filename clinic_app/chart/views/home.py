from django.core.paginator import Paginator
from django.db.models import Count, Max, Sum
from django.http import HttpResponse
from django.shortcuts import redirect, render

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.models import User
from clinic_app.accounts.roles import Can
from clinic_app.alerts.selectors import most_pressing, open_actions, open_alerts, sealed_alerts
from clinic_app.analysis.selectors import count_unread
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.chart.forms.caseload import CaseloadForm
from clinic_app.chart.presenters.caseload import Caseload
from clinic_app.chart.presenters.work import action_cards, alert_cards
from clinic_app.core.searches import searched_for, to_results
from clinic_app.jobs.selectors import workers_stalled
from clinic_app.records.selectors import patients_visible_to

ALERTS_ON_HOME = 30
ACTIONS_ON_HOME = 6
CARDS_A_PAGE = 50


@guard(Can.USE_ACCOUNT)
def home(request: SignedInRequest) -> HttpResponse:
    actor = request.user
    if Can.VIEW_CHART not in actor.abilities:
        if Can.RESEARCH in actor.abilities:
            return redirect("cohorts")
        return redirect("console" if Can.ADMINISTER in actor.abilities else "codebook")
    if request.method == "POST":
        return to_results(request, "team", "show", "sort")
    form = CaseloadForm(request.GET.dict() | {"q": searched_for(request)}, actor)
    caseload = Caseload(actor, **form.criteria())
    alert_count, fingerprint = alert_state(actor)
    sealed = list(sealed_alerts(actor))
    context = {
        "form": form,
        "caseload": caseload,
        "open_alert_count": alert_count,
        "alerts_seen": fingerprint,
        "alerts_to_see": alert_count + len(sealed),
        "sealed": sealed,
        "waiting": waiting(actor),
        "failed": count_unread(patients_visible_to(actor), failed=True),
    }
    listed = list(caseload.patient_ids)
    # Someone who is searching or paging wants the list at the top; the alerts shrink to one line.
    if not request.GET:
        alerts = context["alerts"] = alert_cards(most_pressing(open_alerts(actor))[:ALERTS_ON_HOME])
        actions = context["actions"] = action_cards(open_actions(actor).order_by("due")[:ACTIONS_ON_HOME])
        context["action_count"] = open_actions(actor).count()
        listed += [card.alert.patient_id for card in alerts] + [card.action.patient_id for card in actions]
    audit.record_reads(actor, Event.PATIENT_LISTED, listed)
    return render(request, "chart/home.html", context)


@guard(Can.VIEW_CHART)
def news(request: SignedInRequest) -> HttpResponse:
    """Polled by the home page. It shows no patient, so it is not audited."""
    seen = request.GET.get("alerts", "")
    changed = seen != alert_state(request.user)[1]
    context = {"alerts_seen": seen, "alerts_changed": changed, "waiting": waiting(request.user)}
    context |= {"newly_stalled": workers_stalled(), "sealed": sealed_alerts(request.user)}
    return render(request, "chart/home/news.html", context)


@guard(Can.VIEW_CHART)
def all_alerts(request: SignedInRequest) -> HttpResponse:
    actor, pages = request.user, request.GET
    alert_page = Paginator(most_pressing(open_alerts(actor)), CARDS_A_PAGE).get_page(pages.get("alerts"))
    action_page = Paginator(open_actions(actor).order_by("due", "pk"), CARDS_A_PAGE).get_page(
        pages.get("actions")
    )
    alerts, actions = alert_cards(alert_page.object_list), action_cards(action_page.object_list)  # type: ignore[arg-type]
    listed = [card.alert.patient_id for card in alerts] + [card.action.patient_id for card in actions]
    audit.record_reads(actor, Event.PATIENT_LISTED, listed)
    context = {"alerts": alerts, "actions": actions, "alert_page": alert_page, "action_page": action_page}
    return render(request, "chart/alerts.html", context | {"sealed": sealed_alerts(actor)})


def alert_state(actor: User) -> tuple[int, str]:
    """How many alerts are open, and a fingerprint that changes whenever one of them does."""
    totals = open_alerts(actor).aggregate(Count("pk"), Max("pk"), Sum("version"))
    return totals["pk__count"], "-".join(map(str, totals.values()))


def waiting(actor: User) -> int:
    return count_unread(patients_visible_to(actor), failed=False)
