"""Patients' time with teams: as a table states it, or assumed from their records."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from typing import Any

from django.utils import timezone

from clinic_app.core.errors import Refusal
from clinic_app.exchange.loading.chunk import Chunk
from clinic_app.exchange.loading.ledger import Values
from clinic_app.exchange.loading.loader import Loader
from clinic_app.exchange.models import Link
from clinic_app.exchange.rows import Row
from clinic_app.records.care import responsible_among
from clinic_app.records.models import Patient, TeamPeriod

Ending = TeamPeriod.Ending


def periods_of(patient_ids: Iterable[int]) -> dict[int, list[TeamPeriod]]:
    periods = defaultdict(list)
    for period in TeamPeriod.objects.filter(patient__in=list(patient_ids)).order_by("start", "pk"):
        periods[period.patient_id].append(period)
    return periods


def settle_responsibilities(patient_ids: Iterable[int]) -> None:
    changed: dict[bool, list[int]] = {True: [], False: []}
    merged = set(Patient.objects.filter(merged_into__isnull=False).values_list("pk", flat=True))
    for periods in periods_of(set(patient_ids) - merged).values():
        responsible = responsible_among(periods)
        for period in periods:
            if period.responsible != (period in responsible):
                changed[not period.responsible].append(period.pk)
    for value, pks in changed.items():
        TeamPeriod.objects.filter(pk__in=pks).update(responsible=value)


def clashes(period: TeamPeriod, others: list[TeamPeriod]) -> bool:
    return any(
        other.team_id == period.team_id
        and (other.pk is None or other.pk != period.pk)
        and other.start < (period.end or date.max)
        and period.start < (other.end or date.max)
        for other in others
    )


class Periods(Loader):
    required = ("start",)
    defaults = {}

    def __init__(self, chunk: Chunk) -> None:
        super().__init__(chunk)
        self.periods = periods_of(chunk.patients)
        self.starts = {(row.patient, row.values["start"]) for row in chunk.rows}
        self.records = {period.pk: period for periods in self.periods.values() for period in periods}

    def sent_in(self, row: Row, patient: Patient, link: Link | None) -> Values:
        sent = dict(row.values)
        sent["team_id"] = team_id = self.chunk.team_named(sent.pop("team"))
        if "keyworker" in sent:
            sent["keyworker_id"] = self.chunk.keyworker_id(sent.pop("keyworker"), team_id)
        if "end" in sent:
            likely = Ending.TRANSFER if (row.patient, sent["end"]) in self.starts else Ending.DISCHARGE
            sent["ending"] = (sent.get("ending") or likely.value) if sent["end"] else ""
        return sent

    def existing(self, row: Row, patient: Patient, sent: Values) -> Any:
        periods = self.periods[patient.pk]
        same = (p for p in periods if p.pk and (p.team_id, str(p.start)) == (sent["team_id"], sent["start"]))
        # One team's history of a patient must not take them off another's caseload.
        ours = (self.chunk.team_id, sent["team_id"])
        assumed = (p for p in periods if p.assumed and (p.team_id in ours or self.chunk.run.any_team))
        return next(same, None) or next(assumed, None)

    def values_for(self, news: Values, record: Any, *, linked: bool) -> Values:
        if record and record.assumed:
            moved = {"keyworker_id": None} if news.get("team_id", record.team_id) != record.team_id else {}
            return {"assumed": False, "end": None, "ending": ""} | moved | news
        return {name: value for name, value in news.items() if value or linked}

    def check(self, record: TeamPeriod) -> None:
        super().check(record)
        if clashes(record, self.periods[record.patient_id]):
            raise Refusal("The patient is already with this team for some of this time.")
        if record.pk is None:
            self.periods[record.patient_id].append(record)


class Care:
    """Gives each patient a period that covers their records, and follows their leaving and their death."""

    def __init__(self, chunk: Chunk) -> None:
        self.chunk, self.today = chunk, timezone.localdate()
        self.periods = periods_of(chunk.patients)
        self.links = {link.key: link for link in chunk.links_to("patients", chunk.keys)}
        changes = chunk.run.changes.filter(kind="patients", record_id__in=list(chunk.patients))
        self.sent_before = {each.link_id: (each.link_before or {}).get("sent", {}) for each in changes}
        self.new: list[tuple[TeamPeriod, Patient]] = []

    def load(self) -> None:
        chunk = self.chunk
        for row in chunk.rows:
            try:
                patient = chunk.patient_of(row)
            except Refusal:
                continue  # Each of their own rows says why.
            if chunk.may_change(row.key, patient) and not patient.in_error:
                self.settle(row, patient)
        chunk.ledger.create(self.new)
        if not chunk.dry:
            settle_responsibilities(chunk.patients)

    def settle(self, row: Row, patient: Patient) -> None:
        chunk, link, periods = self.chunk, self.links.get(row.key), self.periods[patient.pk]
        sent = link.sent if link else chunk.staged.get(row.key, row).values
        is_new = link is None or link.created_by == chunk.run.pk
        before = {} if link is None or is_new else self.sent_before.get(link.pk, sent)
        if chunk.duplicate_named_by(row):
            sent = before = {}  # A source that closes its duplicate has not discharged the patient.
        days = [row.values["earliest"], sent.get("left_date"), patient.death_date and str(patient.death_date)]
        earliest = min([self.today, *(date.fromisoformat(day) for day in days if day)])
        if not periods and not (chunk.dry and row.key in chunk.with_periods):
            periods.append(
                TeamPeriod(patient_id=patient.pk, team_id=chunk.team_id, start=earliest, assumed=True)
            )
        elif self.is_shared_by_decision(row, periods):
            periods.append(TeamPeriod(patient_id=patient.pk, team_id=chunk.team_id, start=self.today))
        for period in periods:
            values = self.wanted(period, periods, patient, sent, before, earliest)
            if period.pk:
                chunk.ledger.remember(chunk.ledger.edit(period, patient, values))
            else:
                for name, value in values.items():
                    setattr(period, name, value)
                self.new.append((period, patient))
            if chunk.run.any_team and period.end is None:
                chunk.tally.teams[f"#{period.team_id}"] = period.team_id

    def is_shared_by_decision(self, row: Row, periods: list[TeamPeriod]) -> bool:
        chunk = self.chunk
        if not chunk.run.releases_id or chunk.run.any_team or row.key in chunk.with_periods:
            return False
        return not any(period.responsible and period.team_id == chunk.team_id for period in periods)

    def wanted(
        self,
        period: TeamPeriod,
        periods: list[TeamPeriod],
        patient: Patient,
        sent: Values,
        before: Values,
        earliest: date,
    ) -> Values:
        start = min(period.start, earliest) if period.assumed else period.start
        end, ending, died = period.end, period.ending, patient.death_date
        is_ours = period.assumed or period.team_id == self.chunk.team_id
        left, left_before = sent.get("left_date"), before.get("left_date")
        leaving_changed = is_ours and left != left_before
        death_changed = sent.get("death_date") != before.get("death_date") and before.get("death_date")
        is_last = not any(
            p is not period and p.team_id == period.team_id and p.start >= start for p in periods
        )
        if is_last and (
            death_changed if ending == Ending.DEATH else leaving_changed and str(end) == left_before
        ):
            end, ending = None, ""
        if end is None and is_ours and left and (leaving_changed or death_changed) and left >= str(start):
            end, ending = date.fromisoformat(left), Ending.DISCHARGE.value
        if died and (end is None or (period.assumed and died <= end)):
            end, ending = max(died, start), Ending.DEATH.value
        values: Values = {"start": start, "end": end, "ending": ending}
        name = sent.get("keyworker")
        if name and end is None and is_ours and (name != before.get("keyworker") or not period.keyworker_id):
            values["keyworker_id"] = self.chunk.keyworker_id(name, period.team_id)
        return values
