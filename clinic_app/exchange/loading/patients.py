"""Patients, and the doubts about identity that hold their rows for review."""

from typing import Any

from clinic_app.core.errors import Refusal
from clinic_app.exchange.loading.chunk import Chunk, Held
from clinic_app.exchange.loading.ledger import Values, identity_of, typed
from clinic_app.exchange.loading.loader import Loader, changed_in
from clinic_app.exchange.models import Hold, Link
from clinic_app.exchange.rows import IDENTITY, Row, differs, names_another_person
from clinic_app.records.models import Patient


class Patients(Loader):
    def __init__(self, chunk: Chunk) -> None:
        super().__init__(chunk)
        self.decision = chunk.run.releases.decision if chunk.run.releases else ""
        self.new_numbers: dict[str, str] = {}

    def take(self, row: Row, link: Link | None) -> str:
        sent = {name: value for name, value in row.values.items() if name not in ("must_exist", "disputed")}
        if not sent.get("number"):
            sent.pop("number", None)
        # Only a plain "no", from the source that said "yes", takes an opt-out back.
        opted_out = sent.get("research_opt_out")
        if not (opted_out or (opted_out is False and link and link.sent.get("research_opt_out"))):
            sent.pop("research_opt_out", None)
        if sent.get("deceased") is False:
            sent.setdefault("death_date", None)
        elif sent.get("deceased") and not sent.get("death_date"):
            # Without a date, they would be listed for outreach.
            self.tally.remarks["Deaths with no date, recorded on the day that they were first imported"] += 1
            known = link and self.chunk.patients[link.record_id].death_date
            sent["death_date"] = str(known or self.today)
        if link:
            return self.take_known(row, self.chunk.patients[link.record_id], sent, link)
        if row.values.get("must_exist"):
            raise Refusal(f"No patient {row.key} has come from {self.chunk.run.source}.")
        number = sent.get("number", row.key)
        if namesake := self.chunk.by_number.get(number.upper()):
            if self.decision != Hold.Decision.SEPARATE:
                return self.take_namesake(row, namesake, sent)
            number = f"{number[:50]}/{self.chunk.run.pk}"
        return self.register(row, number, sent)

    def take_known(self, row: Row, patient: Patient, sent: Values, link: Link) -> str:
        news = self.news_in(row, sent, link)
        # An older row changes nothing, but the notes that come with it may still be someone else's.
        if names_another_person(identity_of(patient), changed_in(sent, link)):
            self.hold(
                row, patient, "The name and the date of birth, or both names, have changed under one id."
            )
        # A team's extract may go on listing someone whom it has handed over.
        if news or (not self.chunk.may_change(row.key, patient) and not self.was_with_team(patient)):
            self.check_team(row, patient)
        if not news:
            return "unchanged"
        if self.chunk.team_id not in self.chunk.teams_of.get(patient.pk, {self.chunk.team_id}):
            self.tally.remarks["Patients of other teams whose details were changed"] += 1
        if "number" in news:
            self.claim(row, news["number"], patient)
        return self.update(row, patient, patient, news, link)

    def take_namesake(self, row: Row, namesake: Any, sent: Values) -> str:
        """The id is new, but its record number is not. Two sources must agree on who that is."""
        patient = self.chunk.patients[namesake.pk]
        known = identity_of(patient)
        confirmed = all(known[name] and sent.get(name) for name in ("family_name", "birth_date"))
        if differs(known, sent, *IDENTITY) or (namesake.linked and not confirmed):
            self.hold(row, patient, "The record number belongs to a patient who may be someone else.")
        self.check_team(row, patient)
        return self.update(row, patient, patient, sent, None)

    def register(self, row: Row, number: str, sent: Values) -> str:
        if row.key in self.chunk.rejected_periods and row.key not in self.chunk.with_periods:
            period = self.chunk.rejected_periods[row.key]
            raise Refusal(
                f"The patient's team is not known until {period.file}, line {period.line} is mended."
            )
        self.claim(row, number, None)
        values = self.defaults | self.values_for(sent, None, linked=False) | {"number": number}
        patient = Patient(synthetic=self.chunk.run.source.synthetic, **typed(Patient, values))
        self.check(patient)
        patient.derive_search_key()
        self.new.append((row, patient, patient, sent))
        return "created"

    def claim(self, row: Row, number: str, patient: Patient | None) -> None:
        if len(number) > 64:
            raise Refusal("A record number has at most 64 characters.")
        owner = self.chunk.by_number.get(number.upper())
        if (owner and owner != patient) or self.new_numbers.setdefault(number.upper(), row.key) != row.key:
            raise Refusal(f"Another patient has the record number {number}.")

    def update(self, row: Row, record: Any, patient: Patient, news: Values, link: Link | None) -> str:
        """A merged duplicate's details stay its own, but a death under either id is the patient's."""
        survivor = self.chunk.survivor_of(patient)
        if survivor is not patient and news.get("death_date") and not survivor.death_date:
            self.ledger.remember(self.ledger.edit(survivor, survivor, {"death_date": news["death_date"]}))
        return super().update(row, record, patient, news, link)

    def values_for(self, news: Values, record: Any, *, linked: bool) -> Values:
        if record and record.merged_into_id:
            news = {name: value for name, value in news.items() if name != "in_error"}
        return {name: value for name, value in news.items() if value or linked or not record}

    def check(self, record: Patient) -> None:
        if record.birth_date and record.death_date and record.death_date < record.birth_date:
            raise Refusal("The date of death is before the date of birth.")

    def was_with_team(self, patient: Patient) -> bool:
        return self.chunk.survivor_of(patient).periods.filter(team=self.chunk.team_id).exists()

    def check_team(self, row: Row, patient: Patient) -> None:
        if not self.chunk.may_change(row.key, patient):
            self.hold(
                row, patient, f"The patient is not with {self.chunk.run.team_name}, but with another team."
            )

    def hold(self, row: Row, patient: Patient, cause: str) -> None:
        if self.decision:
            return
        run, hold = self.chunk.run, None
        if not self.chunk.dry:
            # A hold is about one claim: a decision on it must not cover a later, different one.
            hold, _ = Hold.objects.get_or_create(
                source=run.source,
                key=row.key,
                decision="",
                patient=patient,
                team_name=run.team_name,
                cause=cause,
                sent={name: row.values.get(name) for name in IDENTITY},
            )
            Hold.objects.filter(pk=hold.pk).update(raised_at=run.moved_at)
        raise Held(f"Held for review. {cause}", hold)
