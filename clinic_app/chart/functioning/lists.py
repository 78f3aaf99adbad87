"""The patients who have newly become severely impaired."""

from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.models import User
from clinic_app.accounts.roles import Can
from clinic_app.analysis.selectors import count_unread
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.chart.functioning.note import chance
from clinic_app.chart.presenters.links import Links
from clinic_app.functioning.declines import PERIODS, USUAL_PERIOD, Declines, Level, Source, open_caseload
from clinic_app.functioning.policy import fallback_reason
from clinic_app.records.models import Patient
from clinic_app.records.selectors import care_teams
from clinic_app.registry.models import Kind
from clinic_app.registry.selectors import active_version

PATIENTS_A_PAGE = 50


class Filters(forms.Form):
    team = forms.TypedChoiceField(coerce=int, required=False, empty_value=None)
    days = forms.TypedChoiceField(
        label="Within the last",
        choices=[(each, f"{each} days") for each in PERIODS],
        coerce=int,
        required=False,
        empty_value=None,
    )

    def __init__(self, actor: User, chosen: dict[str, Any]) -> None:
        super().__init__({"days": USUAL_PERIOD} | chosen)
        teams = actor.teams.order_by("name").values_list("pk", "name")
        self.fields["team"].choices = [("", "All my teams"), *teams]  # type: ignore[attr-defined]
        self.full_clean()


@guard(Can.VIEW_CHART)
def newly_severe(request: SignedInRequest) -> HttpResponse:
    filters = Filters(request.user, request.GET.dict())
    caseload = open_caseload(request.user, filters.cleaned_data.get("team"))
    declines = Declines(caseload, filters.cleaned_data.get("days") or USUAL_PERIOD)
    shows_unknown = request.GET.get("view") == "unknown"
    by_patient = {each.patient: each for each in declines.listed}
    patient_ids = declines.unknown if shows_unknown else list(by_patient)
    page = Paginator(patient_ids, PATIENTS_A_PAGE).get_page(request.GET.get("page"))
    patients = Patient.objects.prefetch_related(care_teams()).in_bulk(list(page))
    audit.record_reads(request.user, Event.PATIENT_LISTED, page, list="newly_severe")

    def levels(pk: int) -> list[dict[str, Any] | None]:
        decline, links = by_patient[pk], Links(pk)
        return [
            shown(each, links) if each else None for each in (decline.before, decline.turned, decline.latest)
        ]

    context = {
        "filters": filters,
        "declines": declines,
        "shows_unknown": shows_unknown,
        "page": page,
        "rows": [(patients[pk], [] if shows_unknown else levels(pk)) for pk in page],
        "waiting": count_unread(Patient.objects.filter(pk__in=caseload.values("patient")), failed=False),
        "fallback": fallback_reason(active_version(Kind.FUNCTIONING, request.user.synthetic)),
    }
    return render(request, "functioning/newly_severe.html", context)


def shown(level: Level, links: Links) -> dict[str, Any]:
    if level.visit:
        return {"level": level, "words": f"GAF {level.gaf}, rated", "url": links.visit(level.visit)}
    if level.source == Source.STATED_GAF:
        return {
            "level": level,
            "words": f"GAF {level.gaf}, stated",
            "url": links.note(level.note or 0, "gaf"),
        }
    words = f"{chance(level.severe_probability or 0)} chance".capitalize()
    return {"level": level, "words": words, "url": links.note(level.note or 0, "functioning")}
