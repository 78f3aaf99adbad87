"""Suicidality, GAF, its estimate and CGI-S over the whole record, with admissions and questionnaires."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from functools import cache

from django.urls import reverse
from django.utils import timezone

from clinic_app.alerts.models import Disclosure
from clinic_app.analysis.concepts import GAF
from clinic_app.analysis.selectors import IS_READ, progress_of
from clinic_app.chart.functioning.note import chance
from clinic_app.chart.presenters.links import Links
from clinic_app.chart.presenters.suicidality import Documented
from clinic_app.records.models import Patient, Visit, spelled
from clinic_app.screening.results import Result
from clinic_app.screening.selectors import with_editions
from ml_engine.codebook.suicidality import LEVELS, Status

SEVERITY_WORDS = dict(Visit.Severity.choices)


@dataclass(slots=True)
class Point:
    date: date
    value: int | str  # A score, a lane of the suicidality plot, or the day on which a stay ended.
    words: str
    url: str


class Trends:
    def __init__(self, patient: Patient) -> None:
        self.links = Links(patient.pk)
        self.series: dict[str, list[Point]] = defaultdict(list)
        self._add_notes(patient)
        self._add_visits(patient)
        self._add_questionnaires(patient)

    def _add_notes(self, patient: Patient) -> None:
        notes = patient.notes.filter(in_error=False).order_by("date", "id")
        summaries = notes.filter(IS_READ).values_list(
            "pk",
            "date",
            "summary__suicidality_code",
            "summary__suicidality_conflict",
            "summary__stated_gaf",
            "summary__severe_probability",
            "summary__estimated_severe",
        )
        for note_id, day, code, also_denied, gaf, probability, is_flagged in summaries:
            lane, words = lane_and_words(code, also_denied)
            self.series["suicidality"].append(Point(day, lane, words, self.links.note(note_id, code)))
            if gaf:
                url = self.links.note(note_id, GAF)
                self.series["stated_gaf"].append(Point(day, gaf, f"GAF {gaf}, stated in the note", url))
            if probability is not None:
                self._add_estimate(note_id, day, probability, bool(is_flagged))
        unread = list(notes.exclude(IS_READ).select_related("summary"))
        progress = progress_of(unread)
        for note in unread:
            words = str(Documented(progress[note.pk]))
            self.series["suicidality"].append(Point(note.date, "unread", words, self.links.note(note.pk)))

    def _add_estimate(self, note_id: int, day: date, probability: float, is_flagged: bool) -> None:
        words = f"Estimate, not a rating: {chance(probability)} chance of severe impairment"
        point = Point(day, round(100 * probability), words, self.links.note(note_id, "functioning"))
        self.series["flagged_estimates" if is_flagged else "other_estimates"].append(point)

    def _add_visits(self, patient: Patient) -> None:
        visits = patient.visits.filter(in_error=False, start__lte=timezone.localdate()).order_by(
            "start", "id"
        )
        for visit_id, kind, start, end, gaf, cgi_s in visits.values_list(
            "pk", "kind", "start", "end", "gaf", "cgi_s"
        ):
            url = self.links.visit(visit_id)
            if gaf:
                self.series["rated_gaf"].append(Point(start, gaf, f"GAF {gaf}, rated at the visit", url))
            if cgi_s:
                self.series["cgi_s"].append(Point(start, cgi_s, f"CGI-S {SEVERITY_WORDS[cgi_s]}", url))
            if kind == Visit.Kind.INPATIENT:
                until = end or patient.death_date or timezone.localdate()
                words = f"Admission until {spelled(end)}" if end else "Admission, no discharge recorded"
                self.series["admissions"].append(Point(start, until.isoformat(), words, url))

    def _add_questionnaires(self, patient: Patient) -> None:
        urls = {}
        for each in with_editions(patient.questionnaires.filter(in_error=False)):
            urls[each.pk] = reverse("questionnaire", args=[patient.pk, each.pk])
            if outcome := Result(each).stage1:
                words = f"Psychosis questionnaire: {outcome.headline.lower()} {outcome.figures}".strip()
                self.series["questionnaires"].append(
                    Point(timezone.localdate(each.started_at), "", words, urls[each.pk])
                )
        for answer in Disclosure.objects.filter(questionnaire_id__in=urls, code__in=LEVELS):
            lane, words = lane_and_words(answer.code, False)
            url = urls[answer.questionnaire_id or 0]
            self.series["suicidality"].append(Point(answer.date, lane, f"{words}, in a questionnaire", url))

    def latest_first(self) -> list[Point]:
        return sorted((p for each in self.series.values() for p in each), key=lambda p: p.date, reverse=True)

    def for_plot(self) -> dict[str, object]:
        return {
            name: [(point.date.isoformat(), point.value, point.words, point.url) for point in points]
            for name, points in self.series.items()
        }


@cache
def lane_and_words(code: str, also_denied: bool) -> tuple[str, str]:
    """Denied, not assessed and not documented each get a lane of their own: none of them is a zero."""
    documented = Documented.by_code(code, also_denied)
    lane = documented.level if documented.state == Status.PRESENT else documented.state
    return str(lane), f"Suicidality: {str(documented).lower()}"
