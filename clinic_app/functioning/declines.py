"""Who has newly become severely impaired, by a clinician's score or else by the estimate."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from enum import StrEnum, auto
from itertools import takewhile

from django.db.models import Q, QuerySet
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.analysis.selectors import IS_READ
from clinic_app.records.bulk import among
from clinic_app.records.models import Note, TeamPeriod, Visit
from clinic_app.records.selectors import IN_CARE, periods_seen_by
from ml_engine.functioning import is_severe

PERIODS = (14, 30, 90)  # In days.
USUAL_PERIOD = 30
# A level from longer before the period than this says little about the change.
LOOK_BACK = timedelta(365)
# For this long, no estimate can overrule a clinician who has found severe impairment.
SCORE_STANDS = timedelta(30)


class Source(StrEnum):
    """Of several on one day, the last in this order stands."""

    ESTIMATE = auto()
    STATED_GAF = auto()
    RATED_GAF = auto()


RANKS = {source: rank for rank, source in enumerate(Source)}


@dataclass(frozen=True, slots=True)
class Level:
    date: date
    source: Source
    is_severe: bool
    gaf: int | None = None
    severe_probability: float | None = None
    note: int | None = None
    visit: int | None = None


@dataclass(frozen=True, slots=True)
class Decline:
    patient: int
    before: Level | None  # None if there is no level in the year before.
    turned: Level
    latest: Level


def open_caseload(actor: User, team_id: int | None = None) -> QuerySet[TeamPeriod]:
    periods = periods_seen_by(actor).filter(IN_CARE)
    return periods.filter(team=team_id) if team_id else periods


def standing(levels: list[Level]) -> list[Level]:
    kept, severe_until = [], date.min
    for level in levels:
        if level.gaf:
            severe_until = level.date + SCORE_STANDS if level.is_severe else date.min
        if level.is_severe or level.date > severe_until:
            kept.append(level)
    return kept


class Declines:
    def __init__(self, caseload: QuerySet[TeamPeriod], days: int) -> None:
        self.today = timezone.localdate()
        self.since = self.today - timedelta(days)
        patients = caseload.values("patient")
        recent = self.levels_of(Q(patient__in=patients), self.since)
        self.unknown = sorted(set(patients.values_list("patient", flat=True)) - recent.keys())
        severe = [patient for patient, levels in recent.items() if levels[-1].is_severe]
        histories = self.levels_of(Q(among("patient", severe)), self.since - LOOK_BACK)
        found = (self.decline(*each) for each in histories.items())
        self.listed = sorted(
            filter(None, found), key=lambda each: (each.turned.date, each.patient), reverse=True
        )

    def decline(self, patient: int, levels: list[Level]) -> Decline | None:
        spell = list(takewhile(lambda level: level.is_severe, reversed(levels)))
        if not spell or spell[-1].date < self.since:
            return None
        return Decline(
            patient, levels[-len(spell) - 1] if len(spell) < len(levels) else None, spell[-1], spell[0]
        )

    def levels_of(self, patients: Q, since: date) -> dict[int, list[Level]]:
        """One a day for each patient, in order."""
        by_day: dict[int, dict[date, Level]] = defaultdict(dict)
        for patient, level in sorted(self.recorded(patients, since), key=lambda each: RANKS[each[1].source]):
            by_day[patient][level.date] = level
        return {patient: standing([days[day] for day in sorted(days)]) for patient, days in by_day.items()}

    def recorded(self, patients: Q, since: date) -> Iterator[tuple[int, Level]]:
        notes = Note.objects.filter(IS_READ, patients, date__range=(since, self.today), in_error=False)
        values = ("summary__stated_gaf", "summary__severe_probability", "summary__estimated_severe")
        for patient, pk, day, gaf, probability, is_flagged in notes.order_by("pk").values_list(
            "patient", "pk", "date", *values
        ):
            if gaf:
                yield patient, Level(day, Source.STATED_GAF, is_severe(gaf), gaf, note=pk)
            elif probability is not None:
                yield patient, Level(day, Source.ESTIMATE, is_flagged, None, probability, note=pk)
        visits = Visit.objects.filter(patients, start__range=(since, self.today), in_error=False)
        for patient, pk, day, gaf in visits.order_by("pk").values_list("patient", "pk", "start", "gaf"):
            if gaf:
                yield patient, Level(day, Source.RATED_GAF, is_severe(gaf), gaf, visit=pk)
