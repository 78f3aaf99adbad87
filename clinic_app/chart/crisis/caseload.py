"""Everyone whom the team has now, and where each stood in a list."""

from collections.abc import Sequence
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef

from clinic_app.accounts.models import User
from clinic_app.chart.crisis.acute import acute_patients, caseload_of
from clinic_app.chart.crisis.meeting import joined_since
from clinic_app.chart.crisis.scores import ShownScore
from clinic_app.crisis.models import CrisisList, Score
from clinic_app.crisis.selectors import reviews_of
from clinic_app.records.models import Patient
from clinic_app.records.search import matching

PATIENTS_A_PAGE = 50
VIEWS = {
    "ranked": "Ranked",
    "acute": "In crisis or just discharged",
    "unscored": "Could not be scored",
    "joined": "Joined since",
}


class Caseload:
    def __init__(self, crisis_list: CrisisList, actor: User, view: str, query: str, page: str | None) -> None:
        self.crisis_list, self.actor, self.query = crisis_list, actor, query
        self.view = "" if query else view if view in VIEWS else "ranked"
        self.acute = acute_patients(crisis_list, actor) if self.view == "acute" else {}
        self.page = Paginator(self._patient_ids(), PATIENTS_A_PAGE).get_page(page)
        self.patient_ids = list(self.page)

    def _patient_ids(self) -> Sequence[int] | Any:
        periods = caseload_of(self.crisis_list, self.actor)
        scores = self.crisis_list.scores.filter(Exists(periods.filter(patient=OuterRef("patient"))))
        match self.view:
            case "ranked":
                ranked = scores.filter(standing=Score.Standing.RANKED)
                return ranked.order_by("rank", "pk").values_list("patient", flat=True)
            case "unscored":
                unscored = scores.filter(standing__in=[Score.Standing.NO_CONTACT, Score.Standing.IN_CRISIS])
                return unscored.order_by("-standing", "pk").values_list("patient", flat=True)
            case "joined":
                return (
                    joined_since(self.crisis_list, self.actor)
                    .order_by("pk")
                    .values_list("patient", flat=True)
                )
            case "acute":
                return list(self.acute)
        patients = Patient.objects.filter(Exists(periods.filter(patient=OuterRef("pk"))))
        return matching(patients, self.query).order_by("search_key").values_list("pk", flat=True)

    @property
    def rows(self) -> list[dict[str, Any]]:
        ids, crisis_list = self.patient_ids, self.crisis_list
        patients = Patient.objects.in_bulk(ids)
        scores = {each.patient_id: each for each in crisis_list.scores.filter(patient__in=ids)}
        reviewed = set(reviews_of(crisis_list).values_list("patient", flat=True))
        return [
            {
                "patient": patients[pk],
                "shown": ShownScore(scores[pk]) if pk in scores else None,
                "is_listed": pk in reviewed or (pk in scores and scores[pk].listed),
                "acute": self.acute.get(pk),
            }
            for pk in ids
        ]
