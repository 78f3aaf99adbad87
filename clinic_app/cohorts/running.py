"""Carrying out an analysis. Only workers import this, as it loads SciPy and scikit-learn."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from datetime import date
from typing import Any

from django.db.models import QuerySet

from clinic_app.cohorts import loading, profiles
from clinic_app.cohorts.attrition import TOO_FEW
from clinic_app.cohorts.code_sets import READY, Coding
from clinic_app.cohorts.matching import members
from clinic_app.cohorts.models import MEASURES, UNDER_WAY, Analysis, Member
from clinic_app.cohorts.selectors import has_unread_notes, population
from clinic_app.records.bulk import insert_values
from ml_engine.cohorts import admission, description, phenotypes, prevalence, profile
from ml_engine.cohorts.report import Report, TooFew
from ml_engine.cohorts.scores import MEASURED
from ml_engine.cohorts.suppression import SMALLEST

Kind, State = Analysis.Kind, Analysis.State
Rows = Sequence[tuple[Any, ...]]
INCOMPLETE = " Some notes had not been read when this ran, and were left out."


class Abandoned(Exception):
    """The analysis was deleted, with its cohort, while it ran."""


class Run:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.coding = Coding(analysis.requested_by.synthetic)

    def carry_out(self) -> None:
        analysis, covered = self.analysis, population(self.analysis.team_ids)
        caveat = INCOMPLETE if has_unread_notes(covered) else ""
        try:
            self.report("Finding the cohort", 0)
            patients = members(covered, analysis.rules, self.coding.synthetic)
            if len(patients) < SMALLEST:
                raise TooFew(TOO_FEW)
            rows, result = self.analyse(patients)
            outcome = {"state": State.FINISHED, "size": self.keep(rows), **asdict(result)}
        except TooFew as reason:
            outcome = {"state": State.TOO_FEW, "summary": str(reason)}
        except Abandoned:
            return
        outcome["summary"] += caveat
        self.unfinished().update(percent_done=100, **outcome)

    def analyse(self, patients: set[int]) -> tuple[Rows, Report]:
        match self.analysis.kind:
            case Kind.DESCRIPTION:
                people = list(loading.people(patients, self.coding, self.fetching))
                return people, description.analyse(people, [each.label for each in READY.values()])
            case Kind.ADMISSION:
                readings = list(loading.readings(patients, MEASURED[self.analysis.measure], self.fetching))
                return readings, admission.analyse(readings, MEASURES[self.analysis.measure])
            case Kind.SYNDROMES:
                records = list(
                    loading.frailties(patients, self.analysis.team_ids, self.coding, self.fetching)
                )
                return records, prevalence.analyse(records)
        groups = loading.single_diagnoses(patients, self.coding)
        if self.analysis.kind == Kind.PHENOTYPES:
            diagnoses = {patient: name for name, group in groups.items() for patient in group}
            visits = phenotypes.prepared(loading.ill_visits(diagnoses, self.fetching))
            self.report("Finding the components", 70)
            return visits, phenotypes.analyse(visits)
        diagnoses = {patient: name for name, group in groups.items() for patient in profile.sampled(group)}
        days = profile.prepared(loading.every_day(diagnoses, self.fetching))
        self.report("Fitting the model", 70)
        result, fitted = profile.analyse(days, groups)
        self.unfinished().update(model=profiles.register(self.analysis, fitted, result))
        return days, result

    def keep(self, rows: Rows) -> int:
        by_patient = defaultdict(list)
        for patient, *cells in rows:
            by_patient[patient].append([str(cell) if isinstance(cell, date) else cell for cell in cells])
        # An earlier attempt may have got this far.
        self.analysis.members.all().delete()
        for batch in loading.batches(by_patient, lambda share: self.report("Saving", 80 + 20 * share)):
            owned = {"analysis_id": self.analysis.pk}
            insert_values(Member, [owned | {"patient_id": each, "rows": by_patient[each]} for each in batch])
        return len(by_patient)

    def fetching(self, share: float) -> None:
        self.report("Gathering findings", 5 + 65 * share)

    def report(self, step: str, percent: float) -> None:
        if not self.unfinished().update(state=State.RUNNING, step=step, percent_done=int(percent)):
            raise Abandoned

    def unfinished(self) -> QuerySet[Analysis]:
        return Analysis.objects.filter(pk=self.analysis.pk, state__in=UNDER_WAY)
