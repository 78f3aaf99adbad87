"""Visits, and what is recorded at them."""

from typing import Any

from clinic_app.core.errors import Refusal
from clinic_app.exchange.loading.chunk import KnownVisit
from clinic_app.exchange.loading.ledger import Values
from clinic_app.exchange.loading.loader import Loader
from clinic_app.exchange.models import Link
from clinic_app.exchange.rows import NO_TEXT, Row, digest_of
from clinic_app.records.models import Patient, Visit

SCALES = ("gaf", "cgi_s")


class Visits(Loader):
    required = ("start",)


class Medications(Loader):
    required = ("name", "start")


class Referrals(Loader):
    required = ("date",)


class Interventions(Loader):
    required = ("name", "date")


class AtVisit(Loader):
    def visit_of(self, row: Row, patient: Patient) -> KnownVisit | None:
        visit = self.chunk.visits.get(row.visit or "")
        if visit and visit.patient_id != patient.pk:
            raise Refusal(f"Visit {row.visit} is another patient's.")
        return visit

    def sent_in(self, row: Row, patient: Patient, link: Link | None) -> Values:
        visit = self.visit_of(row, patient)
        if visit and not row.values.get("date"):
            row.values["date"] = visit.start.isoformat()
        sent = {name: value for name, value in row.values.items() if name != "date" or value}
        if row.visit and not visit:
            # A disclosure matters more than its visit, which is tied on when the row comes again.
            self.tally.remarks[f"{self.kind.capitalize()} whose visit is not known, stored without it"] += 1
        elif row.visit is not None:
            sent["visit_id"] = visit and visit.pk
        return sent


class Diagnoses(AtVisit):
    required = ("code", "date")
    defaults = Loader.defaults | {"rank": ""}


class Notes(AtVisit):
    required = ("text", "date")

    def sent_in(self, row: Row, patient: Patient, link: Link | None) -> Values:
        sent = super().sent_in(row, patient, link)
        text = sent.pop("text", None)
        # An attachment that is left out this time does not blank the text that came before.
        if text and not (link and text == NO_TEXT):
            sent |= {"text": digest_of(text), "has_no_text": text == NO_TEXT}
        if text == NO_TEXT and not link:
            self.tally.remarks["Scans and attachments with no text, shown as not read"] += 1
        return sent


class Ratings(AtVisit):
    """A rating goes on its visit. With none named it goes on that day's, which is made if need be."""

    required = ("start",)
    defaults = Loader.defaults | {"service": "Rating"}

    def is_whole(self, row: Row) -> bool:
        return False

    def sent_in(self, row: Row, patient: Patient, link: Link | None) -> Values:
        sent = super().sent_in(row, patient, link)
        if sent.pop("in_error", False):
            sent |= {scale: None for scale in SCALES if link and scale in link.sent}
        return sent

    def existing(self, row: Row, patient: Patient, sent: Values) -> Any:
        if pk := sent.get("visit_id"):
            return self.record(pk) if pk > 0 else Visit(pk=pk)
        self.write_new()
        that_day = Visit.objects.filter(
            patient=patient.pk, start=sent.get("date") or "0001-01-01", in_error=False
        )
        return (pk := that_day.values_list("pk", flat=True).first()) and self.record(pk)

    def values_for(self, news: Values, record: Any, *, linked: bool) -> Values:
        scores = {scale: news[scale] for scale in SCALES if scale in news and (news[scale] or linked)}
        return scores if record else scores | {"start": news.get("date")}

    def update(self, row: Row, record: Any, patient: Patient, news: Values, link: Link | None) -> str:
        outcome = super().update(row, record, patient, news, link)
        return outcome if link else "created"
