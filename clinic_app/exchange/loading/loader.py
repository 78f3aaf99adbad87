"""The rules that every kind of row shares.

A row is compared with what its source last sent, not with the record. So a clinician's correction stands
until the source itself changes that value, and a column that is absent changes nothing.
"""

from collections import defaultdict
from copy import copy
from typing import Any

from django.utils import timezone

from clinic_app.core.errors import Refusal
from clinic_app.exchange.loading.chunk import Chunk
from clinic_app.exchange.loading.ledger import MODELS, Values, differences, typed
from clinic_app.exchange.loading.retractions import EarlyRetractions
from clinic_app.exchange.models import Link
from clinic_app.exchange.rows import Row, stamp_of
from clinic_app.records.bulk import insert_values
from clinic_app.records.models import Patient

RETRACTED = "Retracted in the source system."
OLDER = "Rows older than what is stored, which changed nothing"


def changed_in(sent: Values, link: Link) -> Values:
    return {name: value for name, value in sent.items() if name not in link.sent or link.sent[name] != value}


class Loader:
    required: tuple[str, ...] = ()
    defaults: Values = {"recorded_at": None}

    def __init__(self, chunk: Chunk) -> None:
        self.chunk, self.tally, self.ledger = chunk, chunk.tally, chunk.ledger
        self.kind = chunk.rows[0].kind
        self.model = MODELS[self.kind]
        self.today = timezone.localdate().isoformat()
        self.new: list[tuple[Row, Any, Patient, Values]] = []
        self.confirmed: dict[str, list[int]] = defaultdict(list)
        self.records: dict[int, Any] = {}
        self.retractions = EarlyRetractions(chunk)

    def load(self) -> None:
        for row in self.chunk.rows:
            try:
                outcome = self.take(row, self.chunk.links.get(row.key))
            except Refusal as refusal:
                self.chunk.reject(row, refusal)
                continue
            self.tally.outcomes[f"{self.kind} {outcome}"] += 1
            day = row.values.get("date") or row.values.get("start") or ""
            if day > self.today:
                self.tally.remarks["Rows dated in the future"] += 1
            # A day after the file's own was only booked, and says nothing of how far the feed has got.
            elif self.tally.latest.get(self.kind, "") < day <= row.as_of[:10]:
                self.tally.latest[self.kind] = day
        self.write_new()
        if not self.chunk.dry:
            self.retractions.save()
            for as_of, link_ids in self.confirmed.items():
                Link.objects.filter(pk__in=link_ids).update(as_of=as_of)

    def take(self, row: Row, link: Link | None) -> str:
        if link is None and row.values.get("in_error") and not self.is_whole(row):
            self.retractions.remember(row)
            self.tally.remarks["Retractions of rows that have not come, kept in case they do"] += 1
            return "unchanged"
        if link is None and self.retractions.covers(row):
            self.tally.remarks["Rows that were retracted before they came, which were left out"] += 1
            return "unchanged"
        patient = self.chunk.patient_of(row)
        if link and link.patient_id != patient.pk:
            raise Refusal(
                "This id is in another patient's record. Retract it there, and send it under a new id."
            )
        sent = self.sent_in(row, patient, link)
        news = self.news_in(row, sent, link) if link else sent
        if link and not news:
            return "unchanged"
        if not self.chunk.may_change(row.patient, patient):
            raise Refusal(f"The patient is not with {self.chunk.run.team_name}, but with another team.")
        if patient.in_error:
            raise Refusal("The patient is marked as entered in error.")
        if record := (self.record(link.record_id) if link else self.existing(row, patient, sent)):
            return self.update(row, record, patient, news, link)
        return self.create(row, patient, sent)

    def is_whole(self, row: Row) -> bool:
        return bool(row.patient) and all(row.values.get(name) for name in self.required)

    def news_in(self, row: Row, sent: Values, link: Link) -> Values:
        news = changed_in(sent, link)
        # Like with like: a file that lacks updated_at is not older for that.
        theirs = stamp_of(sent)
        ours = stamp_of(link.sent) if "updated_at" in sent else link.sent.get("recorded_at")
        if theirs < ours if theirs and ours and theirs != ours else row.as_of < link.as_of:
            if news.keys() & link.sent.keys():
                self.tally.remarks[OLDER] += 1
            return {name: value for name, value in news.items() if value and name not in link.sent}
        if row.as_of > link.as_of and not news:
            self.confirmed[row.as_of].append(link.pk)
        return news

    def sent_in(self, row: Row, patient: Patient, link: Link | None) -> Values:
        """The row's values as they are remembered on its link."""
        return row.values

    def existing(self, row: Row, patient: Patient, sent: Values) -> Any:
        """The record that a row with a new id is about, where there is one."""

    def values_for(self, news: Values, record: Any, *, linked: bool) -> Values:
        """The record's fields that the news change."""
        if "in_error" in news and (news["in_error"] or (record and record.error_reason == RETRACTED)):
            return news | {"error_reason": RETRACTED if news["in_error"] else ""}
        return {name: value for name, value in news.items() if name != "in_error"}

    def check(self, record: Any) -> None:
        start = getattr(record, "start", None) or getattr(record, "date", None)
        if start and (end := getattr(record, "end", None)) and end < start:
            raise Refusal("The end is before the start.")

    def record(self, pk: int) -> Any:
        if pk not in self.records:
            self.records[pk] = self.model.objects.get(pk=pk)
        return self.records[pk]

    def create(self, row: Row, patient: Patient, sent: Values) -> str:
        values = self.defaults | self.values_for(sent, None, linked=False)
        if missing := [name for name in self.required if not values.get(name)]:
            raise Refusal(f"The row gives no {missing[0]}.")
        record = self.model(patient_id=patient.pk, **typed(self.model, values))
        self.check(record)
        self.new.append((row, record, patient, sent))
        return "created"

    def update(self, row: Row, record: Any, patient: Patient, news: Values, link: Link | None) -> str:
        # An empty cell takes back only what the source itself once gave.
        blanks = {
            name for name, value in news.items() if link and name not in link.sent and value in (None, "")
        }
        values = self.values_for(
            {n: v for n, v in news.items() if n not in blanks}, record, linked=bool(link)
        )
        candidate = copy(record)
        for name, value in differences(record, values).items():
            setattr(candidate, name, value)
        self.check(candidate)
        change = self.ledger.edit(record, patient, values, row.values["text"] if "text" in news else None)
        if not self.chunk.dry:
            before = {"sent": link.sent, "as_of": link.as_of, "news": news} if link else None
            link = link or Link(**self.link_values(row, record, patient, {}, created=False))
            link.sent, link.as_of = link.sent | news, max(link.as_of, row.as_of)
            link.save()
            self.ledger.remember(change, link, before)
        return "updated" if change.before else "unchanged"

    def link_values(self, row: Row, record: Any, patient: Patient, sent: Values, *, created: bool) -> Values:
        if duplicate := self.chunk.duplicate_named_by(row):
            sent = sent | {"sent_for": duplicate.pk}  # So that undoing the merge takes the row back.
        return {
            "source_id": self.chunk.run.source_id,
            "kind": self.kind,
            "key": row.key,
            "record_id": record.pk,
            "patient_id": patient.merged_into_id or patient.pk,
            "sent": sent,
            "as_of": row.as_of,
            "created_by": self.chunk.run.pk if created else None,
        }

    def write_new(self) -> None:
        texts = [row.values["text"] for row, *_ in self.new if self.kind == "notes"]
        self.ledger.create([(record, patient) for _, record, patient, _ in self.new], texts)
        if not self.chunk.dry:
            insert_values(Link, [self.link_values(*each, created=True) for each in self.new])
        self.new = []
