from datetime import date
from typing import Any

from django import template
from django.template.context import RequestContext
from django.urls import reverse

from clinic_app.chart.crisis.scores import ShownScore
from clinic_app.crisis.selectors import frozen_scores
from clinic_app.crisis.wording import CAUTION
from clinic_app.records.models import Patient, spelled

register = template.Library()
LISTS_ON_THE_CHART = 52


@register.simple_tag(takes_context=True)
def crisis_history(context: RequestContext, patient: Patient) -> dict[str, Any]:
    """The patient's place in each weekly list, the latest first."""
    scores = frozen_scores().filter(patient=patient, crisis_list__superseded=False).order_by("-crisis_list")
    shown = [ShownScore(score) for score in scores[:LISTS_ON_THE_CHART]]
    points = [
        {
            "date": each.crisis_list.date,
            "rank": each.score.rank,
            "listed": each.score.listed,
            "words": ", ".join(filter(None, [str(each.crisis_list.team), each.place, each.chance])),
            "url": reverse("crisis_dated", args=[each.crisis_list.pk])
            if each.crisis_list.team_id in context["user"].team_ids
            else "#crisis",
        }
        for each in shown
    ]
    return {"scores": shown, "points": points, "caution": CAUTION}


@register.filter
def figure(value: object) -> str:
    """A figure that is undefined is a dash, never a zero."""
    return f"{value:.3f}" if isinstance(value, int | float) else "\N{EN DASH}"


@register.filter
def count(value: int | None) -> str:
    return f"{value or 0:,}"


@register.filter
def day(text: str) -> str:
    return spelled(date.fromisoformat(text))
