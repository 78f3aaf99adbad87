"""The home page's list of patients."""

from dataclasses import dataclass

from django.core.paginator import Paginator
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from clinic_app.accounts.models import User
from clinic_app.alerts.selectors import open_alerts
from clinic_app.analysis.selectors import progress_of
from clinic_app.chart.presenters.suicidality import Documented
from clinic_app.records.models import Diagnosis, Patient
from clinic_app.records.search import matching
from clinic_app.records.selectors import care_teams, main_diagnoses, periods_seen_by

PATIENTS_A_PAGE = 40
FEW_MATCHES = 5000
SORT_KEYS = {
    "name": F("search_key"),
    "number": F("number"),
    "born": F("birth_date"),
    "note": F("latest_note_date"),
    "suicidality": F("latest_level"),
}


@dataclass
class Line:
    patient: Patient
    diagnosis: Diagnosis | None
    suicidality: Documented | None
    has_alert: bool


class Caseload:
    def __init__(
        self, actor: User, *, q: str, team: int | None, show: str, sort: str, page: int | None
    ) -> None:
        self.sort = sort or "name"
        key = SORT_KEYS[self.sort.removeprefix("-")]
        order = key.desc(nulls_last=True) if self.sort.startswith("-") else key.asc(nulls_last=True)
        # A search also finds those who have left, unless the user narrows it.
        patients = matching(selection(actor, team, show or ("all" if q else "current")), q)
        ids = patients.order_by(order, "search_key", "pk").values_list("pk", flat=True)
        # A search finds few, and counting them apart would search every record a second time.
        few = list(ids[:FEW_MATCHES]) if q else None
        listed = ids if few is None or len(few) == FEW_MATCHES else few
        self.page = Paginator(listed, PATIENTS_A_PAGE).get_page(page)
        self.patient_ids = list(self.page)

        found = Patient.objects.select_related("latest_note__summary").prefetch_related(care_teams())
        by_id = found.in_bulk(self.patient_ids)
        diagnoses = main_diagnoses(self.patient_ids)
        progress = progress_of(each.latest_note for each in by_id.values() if each.latest_note)
        alerted = set(
            open_alerts(actor).filter(patient__in=self.patient_ids).values_list("patient", flat=True)
        )
        self.lines = []
        for pk in self.patient_ids:
            note = by_id[pk].latest_note
            suicidality = Documented.in_note(note, progress[note.pk]) if note else None
            self.lines.append(Line(by_id[pk], diagnoses.get(pk), suicidality, pk in alerted))


def selection(actor: User, team: int | None, show: str) -> QuerySet[Patient]:
    periods = periods_seen_by(actor).filter(patient=OuterRef("pk"))
    if team:
        periods = periods.filter(team=team)
    narrowed = {"current": Q(end=None), "mine": Q(end=None, keyworker=actor), "left": Q(end__isnull=False)}
    return Patient.objects.filter(
        Exists(periods.filter(narrowed.get(show, Q()))), synthetic=actor.synthetic, in_error=show == "errors"
    )
