"""The findings behind one day's scores."""

from dataclasses import dataclass
from statistics import fmean

from django.http import HttpResponse

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.analysis.models import Finding
from clinic_app.analysis.selectors import IS_READ, upheld_findings
from clinic_app.audit.models import Event
from clinic_app.chart.views.scope import patient_in_scope, patient_page
from clinic_app.cohorts.course import Course, Day
from clinic_app.records.models import Patient
from ml_engine.cohorts.rdoc import DOMAIN_OF, DOMAINS
from ml_engine.cohorts.scores import SCORES
from ml_engine.cohorts.vectors import NUMBERS

# A smaller weight moves the odds by under a tenth.
LEAST_WEIGHT = 0.1


@dataclass(frozen=True)
class Group:
    title: str
    figure: str
    findings: list[Finding]
    against: list[Finding] | None = None


class Evidence:
    def __init__(self, patient: Patient, day: Day) -> None:
        self.day = day
        found = (
            upheld_findings().filter(patient=patient, note__date=day.date, code__in=NUMBERS).order_by("-pk")
        )
        self.findings = {each.code: each for each in found}

    def of(self, codes: list[str]) -> list[Finding]:
        return [self.findings[code] for code in codes if code in self.findings]

    def scores(self) -> list[Group]:
        groups = []
        for name, score in SCORES.items():
            value = self.day.scores[name]
            codes = [code for codes in score.items.values() for code in codes] if value else score.absent
            figure = "not documented" if value is None else f"{value} of {len(score.items)}"
            groups.append(Group(score.label, figure, self.of(codes)))
        return groups

    def domains(self) -> list[Group]:
        codes = sorted(self.findings, key=lambda code: (self.findings[code].kind, NUMBERS[code]))
        return [
            Group(name, "", self.of([c for c in codes if DOMAIN_OF[NUMBERS[c]] == name])) for name in DOMAINS
        ]

    def resemblance(self) -> list[Group]:
        groups = []
        weights = self.day.profile.weights if self.day.profile else {}
        for name, figure in self.day.percentages.items():
            pulls = {c: weights[name][c] - fmean(each[c] for each in weights.values()) for c in self.findings}
            ranked = sorted((c for c in pulls if abs(pulls[c]) >= LEAST_WEIGHT), key=lambda c: -abs(pulls[c]))
            towards, away = [c for c in ranked if pulls[c] > 0], [c for c in ranked if pulls[c] < 0]
            groups.append(Group(name, figure, self.of(towards), self.of(away)))
        return groups


@guard(Can.VIEW_CHART, logs=Event.CHART_VIEWED)
def show(request: SignedInRequest, patient_id: int) -> HttpResponse:
    patient = patient_in_scope(request, patient_id)
    course = Course(patient, request.GET.get("page"))
    asked = [day for day in course.days if str(day.date) == request.GET.get("day")]
    day = next(iter(asked or course.days), None)
    return patient_page(
        request,
        patient,
        "cohorts/symptoms.html",
        course=course,
        evidence=day and Evidence(patient, day),
        has_unread=patient.notes.filter(in_error=False).exclude(IS_READ).exists(),
    )
