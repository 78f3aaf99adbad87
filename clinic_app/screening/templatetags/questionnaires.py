from django import template

from clinic_app.records.models import Patient
from clinic_app.screening.results import Result
from clinic_app.screening.selectors import with_editions

register = template.Library()

ON_THE_CHART = 5


@register.simple_tag
def latest_results(patient: Patient) -> list[Result]:
    latest = patient.questionnaires.filter(in_error=False).order_by("-started_at", "-pk")
    return [Result(each) for each in with_editions(latest)[:ON_THE_CHART]]
