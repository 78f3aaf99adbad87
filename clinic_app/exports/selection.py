"""Whose records, of which dates, an export holds."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import accumulate, groupby
from typing import Any

from django.db.models import Count, QuerySet

from clinic_app.accounts.models import User
from clinic_app.core.errors import Refusal
from clinic_app.records.models import Note, Patient, Visit
from clinic_app.records.selectors import patients_visible_to, periods_seen_by

ENTRIES_A_BATCH = 2000


def exportable_by(actor: User) -> QuerySet[Patient]:
    return patients_visible_to(actor).filter(in_error=False)


@dataclass(frozen=True)
class Scope:
    """The notes and visits of some patients between two dates, less those entered in error."""

    patients: QuerySet[Patient] | list[int]
    since: date | None = None
    until: date | None = None

    def notes(self) -> QuerySet[Note]:
        return self.within(Note.objects.all(), "date")

    def visits(self) -> QuerySet[Visit]:
        return self.within(Visit.objects.all(), "start")

    def within(self, entries: QuerySet[Any], dated_by: str) -> QuerySet[Any]:
        dates = (self.since or date.min, self.until or date.max)
        return entries.filter(patient__in=self.patients, in_error=False, **{f"{dated_by}__range": dates})


@dataclass(frozen=True)
class Selection:
    actor: User
    team_id: int | None = None
    patient_id: int | None = None
    since: date | None = None
    until: date | None = None

    def patients(self) -> QuerySet[Patient]:
        patients = exportable_by(self.actor)
        if self.team_id:
            with_team = periods_seen_by(self.actor).filter(team=self.team_id)
            patients = patients.filter(pk__in=with_team.values("patient"))
        return patients.filter(pk=self.patient_id) if self.patient_id else patients

    def scope(self, patient_ids: list[int] | None = None) -> Scope:
        return Scope(self.patients() if patient_ids is None else patient_ids, self.since, self.until)

    def batches(self) -> Iterator[dict[int, tuple[str, int]]]:
        """The record number and opt-out, by id, of patients who share a batch of notes and visits."""
        sizes: Counter[int] = Counter()
        for entries in (self.scope().notes(), self.scope().visits()):
            sizes.update(dict(entries.values_list("patient").annotate(Count("pk"))))
        ids = sorted(sizes)
        places = zip(ids, accumulate(sizes[each] for each in ids), strict=True)
        for _, batch in groupby(places, key=lambda place: (place[1] - 1) // ENTRIES_A_BATCH):
            # Scoped again, as a patient can be transferred while a long export runs.
            patients = self.patients().filter(pk__in=[pk for pk, _ in batch])
            rows = patients.values_list("pk", "number", "research_opt_out")
            yield {pk: (number, int(opted_out)) for pk, number, opted_out in rows}

    def check(self) -> None:
        if self.since and self.until and self.until < self.since:
            raise Refusal("The last date is before the first.")
        if self.team_id and self.team_id not in self.actor.team_ids:
            raise Refusal("That is not one of your teams.")

    @property
    def limits(self) -> dict[str, Any]:
        """What narrows it, for the audit log."""
        named = {"team_id": self.team_id, "since": self.since, "until": self.until}
        return {name: str(value) for name, value in named.items() if value}
