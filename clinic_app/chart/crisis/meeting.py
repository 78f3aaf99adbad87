"""A list as the meeting sees it: the frozen scores, beside what has happened and been said since."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any

from django.db.models import Exists, Max, Min, OuterRef, Q, QuerySet
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.alerts.models import Action
from clinic_app.chart.crisis.acute import Acute, acute_patients, caseload_of
from clinic_app.chart.crisis.scores import ShownScore
from clinic_app.chart.presenters.work import ActionCard, action_cards
from clinic_app.crisis import selectors
from clinic_app.crisis.models import CrisisList, Review, Score
from clinic_app.records.models import Patient, TeamPeriod, Visit, spelled
from clinic_app.records.selectors import patients_visible_to, sealed_from

ACUTE_SHOWN = 12
EARLIER_ACTIONS_SHOWN = 200
FIRST = {Score.Movement.NEW.value: 0, Score.Movement.RISE.value: 1}


@dataclass
class Entry:
    patient: Patient
    shown: ShownScore | None
    reviews: list[Review]
    departure: str  # Death, transfer or discharge since the list was frozen.
    is_visible: bool
    is_named: bool  # Someone who is now another team's is named only in the latest list, to end outreach.
    keyworker: User | None
    acute: Acute | None = None
    contacts: dict[str, date | None] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return str(self.patient) if self.is_named else "A former patient"

    @property
    def is_added(self) -> bool:
        return not (self.shown and self.shown.score.listed)

    @property
    def verdict(self) -> Review | None:
        return self.reviews[-1] if self.reviews else None

    @property
    def order(self) -> tuple[bool, bool, int, int]:
        score = self.shown.score if self.shown else Score()
        return bool(self.departure), self.is_added, FIRST.get(score.movement, 2), score.rank or 0


class Meeting:
    def __init__(self, crisis_list: CrisisList, actor: User) -> None:
        self.crisis_list, self.actor, self.team = crisis_list, actor, crisis_list.team
        self.recent_lists = list(
            selectors.frozen_lists().filter(team=self.team).values("pk", "date", "superseded")[:12]
        )
        self.is_latest = self.recent_lists[0]["pk"] == crisis_list.pk
        self.acute = acute_patients(crisis_list, actor) if self.is_latest else {}

    @cached_property
    def sealed_ids(self) -> set[int]:
        """The restricted records in the list that the actor may not see. The page says only how many."""
        sealed = Q(pk__in=sealed_from(self.actor)) | Q(merged_into__in=sealed_from(self.actor))
        in_list = {*selectors.listed_in(self.crisis_list).values_list("patient", flat=True)}
        in_list.update(selectors.reviews_of(self.crisis_list).values_list("patient", flat=True))
        return set(Patient.objects.filter(sealed, pk__in=in_list).values_list("pk", flat=True))

    @cached_property
    def entries(self) -> list[Entry]:
        reviews = defaultdict(list)
        for review in selectors.reviews_of(self.crisis_list).select_related("author", "action__owner"):
            reviews[review.patient_id].append(review)
        ids = {*selectors.listed_in(self.crisis_list).values_list("patient", flat=True), *reviews}
        ids -= self.sealed_ids
        scores = {score.patient_id: score for score in self.crisis_list.scores.filter(patient__in=ids)}
        periods = defaultdict(list)
        for period in (
            TeamPeriod.objects.filter(patient__in=ids).select_related("keyworker").order_by("start", "pk")
        ):
            periods[period.patient_id].append(period)
        contacts = contacts_of(ids)

        entries = []
        for patient in Patient.objects.filter(pk__in=ids).order_by("pk"):
            own = [each for each in periods[patient.pk] if each.team_id == self.team.pk]
            score, latest = scores.get(patient.pk), own[-1] if own else None
            is_visible = any(
                each.responsible and each.team_id in self.actor.team_ids for each in periods[patient.pk]
            )
            entries.append(
                Entry(
                    patient,
                    ShownScore(score) if score else None,
                    reviews[patient.pk],
                    departure_of(patient, latest)
                    if is_visible or patient.merged_into_id
                    else ending_of(latest),
                    is_visible,
                    is_visible or self.is_latest,
                    latest.keyworker if latest else None,
                    self.acute.get(patient.pk),
                    contacts.get(patient.pk, {}),
                )
            )
        return sorted(entries, key=lambda entry: entry.order)

    @property
    def departed(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.departure]

    @property
    def progress(self) -> tuple[int, int]:
        present = [entry for entry in self.entries if not entry.departure]
        return sum(bool(entry.reviews) for entry in present), len(present)

    @cached_property
    def earlier_actions(self) -> list[ActionCard]:
        """From earlier weeks' meetings: all that are open, and those done since the last."""
        previous = self.crisis_list.previous
        actions = Action.objects.filter(
            Q(done_at=None) | Q(done_at__gte=previous.frozen_at if previous else timezone.now()),
            Exists(patients_visible_to(self.actor).filter(pk=OuterRef("patient"), in_error=False)),
            crisis_review__crisis_list__team=self.team,
            crisis_review__crisis_list__date__lt=self.crisis_list.week,
        )
        return action_cards(actions.order_by("due", "pk")[:EARLIER_ACTIONS_SHOWN])

    @cached_property
    def acute_groups(self) -> list[dict[str, Any]]:
        groups = {
            title: [each for each in self.acute.values() if each.is_discharged == is_discharged]
            for title, is_discharged in (("In crisis now", False), ("Just discharged", True))
        }
        patients = Patient.objects.in_bulk(
            [each.patient_id for all_ in groups.values() for each in all_[:ACUTE_SHOWN]]
        )
        return [
            {
                "title": title,
                "count": len(all_),
                "shown": [(patients[e.patient_id], e) for e in all_[:ACUTE_SHOWN]],
            }
            for title, all_ in groups.items()
        ]

    @cached_property
    def joined_count(self) -> int:
        return joined_since(self.crisis_list, self.actor).count() if self.is_latest else 0

    @cached_property
    def accuracy(self) -> dict[str, Any]:
        site = selectors.site_of(self.team.synthetic)
        record = selectors.track_record(self.team)
        return {"record": dict(record), "replay": selectors.figures_for(site, self.crisis_list.model)}

    @property
    def patient_ids(self) -> list[int]:
        beside = [patient.pk for group in self.acute_groups for patient, _ in group["shown"]]
        with_actions = [card.action.patient_id for card in self.earlier_actions]
        return [entry.patient.pk for entry in self.entries] + beside + with_actions


def joined_since(crisis_list: CrisisList, actor: User) -> QuerySet[TeamPeriod]:
    was_there = Exists(crisis_list.scores.filter(patient=OuterRef("patient")))
    return caseload_of(crisis_list, actor).filter(~was_there)


def contacts_of(patient_ids: set[int]) -> dict[int, Any]:
    today = timezone.localdate()
    visits = Visit.objects.filter(patient__in=patient_ids, in_error=False).exclude(attended=False)
    dates = visits.values("patient").annotate(
        last=Max("start", filter=Q(start__lte=today)),
        left=Max("end", filter=Q(end__lte=today)),
        next=Min("start", filter=Q(start__gt=today)),
    )
    return {
        row["patient"]: {
            "last": max(filter(None, [row["last"], row["left"]]), default=None),
            "next": row["next"],
        }
        for row in dates
    }


def departure_of(patient: Patient, period: TeamPeriod | None) -> str:
    if patient.merged_into_id:
        return "Merged with a duplicate record"
    if patient.in_error:
        return "Entered in error"
    if patient.death_date:
        return f"Died {spelled(patient.death_date)}"
    return "" if period and not period.end else ending_of(period)


def ending_of(period: TeamPeriod | None) -> str:
    """All that a team is told of someone whose record it may no longer read."""
    if period and period.end:
        return f"{period.get_ending_display() or 'Left'} {spelled(period.end)}"
    return "No longer with the team"
