"""One transaction's rows, and who and what they refer to."""

from dataclasses import asdict
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Upper

from clinic_app.accounts.models import User
from clinic_app.accounts.selectors import clinicians_in
from clinic_app.core.errors import Refusal
from clinic_app.exchange.loading.ledger import Ledger, identity_of
from clinic_app.exchange.loading.tally import Tally, pretend_ids
from clinic_app.exchange.models import Hold, Import, Link, Problem
from clinic_app.exchange.rows import MAX_LISTED_PROBLEMS, Row, names_another_person
from clinic_app.exchange.stage import Stage
from clinic_app.records.bulk import among
from clinic_app.records.locks import lock_patients
from clinic_app.records.models import Patient, TeamPeriod, Visit, searchable


class Held(Refusal):
    def __init__(self, cause: str, hold: Hold | None) -> None:
        super().__init__(cause)
        self.hold = hold


class KnownVisit(NamedTuple):
    pk: int
    patient_id: int | None
    start: date


class Chunk:
    def __init__(self, run: Import, stage: Stage, rows: list[Row], tally: Tally, *, dry: bool) -> None:
        self.run, self.stage, self.rows, self.tally, self.dry = run, stage, rows, tally, dry
        self.ledger = Ledger(run, run.started_by, dry=dry)
        self.problems: list[Problem] = []
        self.refused: dict[str, bool] = {}
        self.clinicians: dict[int, list[User]] = {}
        self.team_id = self.team_named(run.team_name)
        self.links = {link.key: link for link in self.links_to(rows[0].kind, {row.key for row in rows})}

        visit_keys = {row.visit for row in rows if row.visit}
        staged_visits = stage.get("visits", visit_keys)
        for row in rows:
            if not row.patient and row.visit in staged_visits:
                row.patient = staged_visits[row.visit].patient
        self.keys = {row.patient for row in rows} | {visit.patient for visit in staged_visits.values()}
        self.staged = stage.get("patients", self.keys)
        self.refused_patients = stage.refused("patients", self.keys)
        self.rejected_patients = stage.get("rejected_patients", self.keys)
        self.rejected_periods = stage.get("rejected_periods", self.keys)
        self.with_periods = stage.patients_with("periods", self.keys)
        holds = Hold.objects.filter(source=run.source, decision="", key__in=self.keys).order_by("raised_at")
        self.holds = {hold.key: hold for hold in holds}
        self.visits = self.stored_visits(visit_keys)
        self.find_patients()
        if dry and rows[0].kind != "patients":
            self.pretend(staged_visits)

    def pretend(self, staged_visits: dict[str, Row]) -> None:
        """In a dry run, stands in for the patients and visits that earlier chunks would have created."""
        for key in self.staged.keys() - self.refused_patients.keys() - self.ids.keys():
            self.ids[key] = pk = next(pretend_ids)
            self.patients[pk] = Patient(pk=pk, number=key)
        refused = self.stage.refused("visits", staged_visits)
        for key, visit in staged_visits.items():
            if key not in refused and key not in self.visits and (start := visit.values.get("start")):
                day = date.fromisoformat(start)
                self.visits[key] = KnownVisit(next(pretend_ids), self.ids.get(visit.patient), day)

    def links_to(self, kind: str, keys: set[str]) -> QuerySet[Link]:
        return Link.objects.filter(among("key", keys), source_id=self.run.source_id, kind=kind)

    def stored_visits(self, keys: set[str]) -> dict[str, KnownVisit]:
        key_of = dict(self.links_to("visits", keys).values_list("record_id", "key"))
        stored = Visit.objects.filter(among("pk", key_of)).values_list("pk", "patient_id", "start")
        return {key_of[each[0]]: KnownVisit(*each) for each in stored}

    def find_patients(self) -> None:
        self.ids = dict(self.links_to("patients", self.keys).values_list("key", "record_id"))
        unknown = self.keys - self.ids.keys() - {""}
        # A patient whom no source has sent was typed in, and is known by record number.
        typed_in = self.numbered(unknown - self.staged.keys())
        for key in unknown:
            if (patient := typed_in.get(key.upper())) and not patient.linked:
                self.ids[key] = patient.pk
        numbers = {row.values.get("number") or row.key for row in self.rows if row.kind == "patients"}
        self.by_number = self.numbered(numbers)
        pks = {*self.ids.values(), *(patient.pk for patient in self.by_number.values())}
        pks |= {link.patient_id for link in self.links.values()}
        pks |= {each.patient_id for each in self.visits.values() if each.patient_id}
        merged = Patient.objects.filter(among("pk", pks), merged_into__isnull=False)
        self.patients = lock_patients(pks.union(merged.values_list("merged_into", flat=True)))

    def survivor_of(self, patient: Patient) -> Patient:
        """The record that holds this one's rows: itself, unless it was merged into another."""
        return self.patients[patient.merged_into_id] if patient.merged_into_id else patient

    def duplicate_named_by(self, row: Row) -> Patient | None:
        named = self.patients.get(self.ids.get(row.patient, 0))
        return named if named and named.merged_into_id else None

    def numbered(self, numbers: set[str]) -> dict[str, Any]:
        """Patients by record number in capitals, each saying whether any source has `linked` an id to it."""
        linked = Exists(Link.objects.filter(kind="patients", record_id=OuterRef("pk")))
        patients = Patient.objects.filter(synthetic=self.run.source.synthetic)
        # SQLite raises the case of ASCII letters only, as bytes do.
        spellings = {each for n in numbers for each in (n.upper(), n.encode().upper().decode())}
        named = patients.alias(upper=Upper("number")).filter(upper__in=spellings).annotate(linked=linked)
        # Asked apart, since each has an index of its own.
        found = [*named.filter(merged_into__isnull=False), *named.filter(in_error=False)]
        return {patient.number.upper(): patient for patient in found}

    @cached_property
    def teams_of(self) -> dict[int, set[int]]:
        teams: dict[int, set[int]] = {}
        responsible = TeamPeriod.objects.filter(patient__in=list(self.patients), responsible=True)
        for patient_id, team_id in responsible.values_list("patient", "team"):
            teams.setdefault(patient_id, set()).add(team_id)
        return teams

    def patient_of(self, row: Row) -> Patient:
        key = row.patient
        if self.refused_patients.get(key) or (key in self.holds and key not in self.staged):
            raise Held(
                f"Patient {key} is held for review, and this row waits with them.", self.holds.get(key)
            )
        if key in self.refused_patients:
            raise Refusal(f"The row for patient {key} was rejected.")
        if row.kind != "care" and key in self.staged and self.staged[key].values.get("disputed"):
            raise Refusal(f"The id {key} is given to two people, so this row could be either's.")
        owner = None if key else self.links.get(row.key) or self.visits.get(row.visit or "")
        if (pk := owner.patient_id if owner else self.ids.get(key)) is None:
            if not key:
                raise Refusal("The row names no patient, and nothing known that would tell whose it is.")
            named = "that its FHIR reference names" if key.startswith("Patient?") else key
            zeros = " Check for lost leading zeros." if key.isdigit() else ""
            raise Refusal(f"No patient {named} has come from {self.run.source}.{zeros}")
        rejected = None if key in self.staged else self.rejected_patients.get(key)
        if rejected and names_another_person(identity_of(self.patients[pk]), rejected.values):
            raise Refusal(f"{rejected.file}, line {rejected.line} gives the id {key} to someone else.")
        return self.survivor_of(self.patients[pk])

    def may_change(self, key: str, patient: Patient) -> bool:
        if self.run.any_team or self.run.releases_id or key in self.with_periods:
            return True
        return self.team_id in self.teams_of.get(patient.merged_into_id or patient.pk, {self.team_id})

    def team_named(self, name: str) -> int:
        return self.tally.team_named(name, synthetic=self.run.source.synthetic, dry=self.dry)

    def keyworker_id(self, name: str, team_id: int) -> int | None:
        if team_id not in self.clinicians:
            self.clinicians[team_id] = list(clinicians_in([team_id]))
        named = [
            u
            for u in self.clinicians[team_id]
            if searchable(name) in (u.username.lower(), searchable(u.name))
        ]
        if name and len(named) != 1:
            self.tally.remarks["Keyworkers left out, as no one clinician in the team has that name"] += 1
        return named[0].pk if len(named) == 1 else None

    def reject(self, row: Row, refusal: Refusal) -> None:
        held = self.refused[row.key] = isinstance(refusal, Held)
        self.tally.rejected += 1
        self.tally.held += held
        problem = Problem(run=self.run, file=row.file, line=row.line, cause=str(refusal), from_loading=True)
        if isinstance(refusal, Held) and not self.dry:
            problem.hold, problem.held_row = refusal.hold, asdict(row)
        if problem.hold or self.tally.rejected <= MAX_LISTED_PROBLEMS:
            problem.cells = row.as_cells()
            self.problems.append(problem)

    def close(self) -> None:
        self.ledger.close()
        Problem.objects.bulk_create(self.problems)
        if self.rows[0].kind in ("patients", "visits"):
            self.stage.mark_refused(self.rows, self.refused)
