"""Finding a cohort's patients: one plain query a criterion, with the sets combined here."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from dateutil.relativedelta import relativedelta
from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from clinic_app.analysis.models import Finding
from clinic_app.analysis.selectors import IS_READ, upheld_findings
from clinic_app.cohorts.code_sets import OFFERED, SYNDROME_CODES, CodeSet, Coding
from clinic_app.cohorts.criteria import About, Criterion, Source
from clinic_app.cohorts.selectors import in_care
from clinic_app.cohorts.typed_codes import covered_by
from clinic_app.records.bulk import among
from clinic_app.records.models import Medication, Note, Patient, Visit
from ml_engine.codebook import Assertion
from ml_engine.codebook.suicidality import STATUSES, Status

# With no more patients left than this, naming them is quicker than asking about everyone.
FEW_ENOUGH_TO_NAME = 30_000
ASKED = [code for code, status in STATUSES.items() if status != Status.NOT_ASSESSED]


def admissions() -> QuerySet[Visit]:
    held = Visit.objects.filter(kind=Visit.Kind.INPATIENT, in_error=False, start__lte=timezone.localdate())
    return held.exclude(attended=False)


def read_notes() -> QuerySet[Note]:
    return Note.objects.filter(IS_READ, in_error=False)


def with_any(notes: QuerySet[Note]) -> QuerySet[Patient]:
    """Not by Exists, which Postgres would answer by joining every note to its summary."""
    first = Subquery(notes.filter(patient=OuterRef("pk")).values("pk")[:1])
    return Patient.objects.alias(first=first).filter(first__isnull=False)


def ever_written(codes: Iterable[str]) -> QuerySet[Finding]:
    """As `upheld_findings`, but joined only to the few notes that were struck out or edited."""
    doubtful = Note.objects.filter(Q(in_error=True) | Q(revision_number__gt=1), pk=OuterRef("note"))
    outdated = doubtful.filter(Q(in_error=True) | Q(revision_number__gt=OuterRef("revision_number")))
    return Finding.objects.filter(
        ~Exists(outdated), code__in=list(codes), assertion=Assertion.PRESENT, rejected=False
    )


def steps(patients: QuerySet[Patient], rules: Sequence[Criterion], synthetic: bool) -> Iterator[set[int]]:
    """The patients' ids, and then those who are left after each rule."""
    coding = Coding(synthetic)
    left = set(patients.values_list("pk", flat=True))
    yield left
    for rule in rules:
        if left:
            met = Search(rule, left, coding).run()
            left = left - met if rule.exclude else left & met
        yield left


def members(patients: QuerySet[Patient], rules: Sequence[Criterion], synthetic: bool) -> set[int]:
    *_, last = steps(patients, rules, synthetic)
    return last


class Search:
    """Who meets one rule. The answer may also hold patients who were not asked about."""

    def __init__(self, rule: Criterion, patients: set[int], coding: Coding) -> None:
        self.rule, self.patients, self.coding = rule, patients, coding
        self.bounds = rule.minimum or 0, 1000 if rule.maximum is None else rule.maximum

    def run(self) -> set[int]:
        rule = self.rule
        match rule.about:
            case About.DIAGNOSIS:
                codes = [code for entry in rule.codes for code in covered_by(entry)]
                typed = CodeSet(icd10=codes, icd9=codes, snomed=codes)
                return self.coded([typed, OFFERED[rule.ready_set]] if rule.ready_set else [typed])
            case About.AGE:
                return self.aged()
            case About.SEX:
                return self.owners(Patient.objects.filter(sex=rule.sex), "pk")
            case About.CARE:
                return self.owners(in_care(Patient.objects.all()), "pk")
            case About.MEDICATION:
                return self.prescribed()
            case About.ADMISSIONS:
                return self.admitted()
            case About.CGI_S | About.GAF:
                rated = {f"{rule.about}__range": self.bounds, "start__range": rule.window}
                return self.owners(Visit.objects.filter(in_error=False, **rated))
            case About.FACTOR:
                return self.written(rule.factors)
            case About.SUICIDALITY:
                return self.documented()
        written = self.written([rule.syndrome]) if rule.found != Source.CODED else set()
        return (
            written if rule.found == Source.WRITTEN else written | self.coded([SYNDROME_CODES[rule.syndrome]])
        )

    def narrowed(self, rows: QuerySet[Any], patient: str = "patient") -> QuerySet[Any]:
        return (
            rows.filter(among(patient, self.patients)) if len(self.patients) <= FEW_ENOUGH_TO_NAME else rows
        )

    def owners(self, rows: QuerySet[Any], patient: str = "patient") -> set[int]:
        return set(self.narrowed(rows, patient).values_list(patient, flat=True).distinct())

    def coded(self, sets: Iterable[CodeSet]) -> set[int]:
        diagnoses = self.coding.diagnoses_in(*sets).filter(date__range=self.rule.window)
        return self.owners(diagnoses.filter(rank="primary") if self.rule.primary_only else diagnoses)

    def written(self, codes: list[str]) -> set[int]:
        if not self.rule.period:
            return self.owners(ever_written(codes))
        found = upheld_findings().filter(code__in=codes, assertion=Assertion.PRESENT)
        return self.owners(found.filter(note__date__range=self.rule.window))

    def documented(self) -> set[int]:
        levels = Q(summary__suicidality_level__range=self.bounds, summary__suicidality_code__in=ASKED)
        notes = read_notes().filter(levels, date__range=self.rule.window)
        # Denials are in most notes, so stopping at each patient's first beats finding them all.
        return self.owners(notes) if self.rule.minimum else self.owners(with_any(notes), "pk")

    def prescribed(self) -> set[int]:
        since, until = self.rule.window
        named = Q(*(Q(name__icontains=name) for name in self.rule.names), _connector=Q.OR)
        running = Q(end=None) | Q(end__gte=since)
        return self.owners(Medication.objects.filter(named, running, start__lte=until, in_error=False))

    def admitted(self) -> set[int]:
        stays = self.narrowed(admissions().filter(start__range=self.rule.window))
        counts = dict(stays.values_list("patient").annotate(Count("pk")))
        least, most = self.bounds
        return {patient for patient in self.patients if least <= counts.get(patient, 0) <= most}

    def aged(self) -> set[int]:
        least, most = self.bounds
        today = timezone.localdate()
        born = Q(
            birth_date__lte=today - relativedelta(years=least),
            birth_date__gt=today - relativedelta(years=most + 1),
        )
        dead = self.narrowed(Patient.objects.exclude(death_date=None), "pk").only("birth_date", "death_date")
        at_death = {each.pk for each in dead if each.age is not None and least <= each.age <= most}
        return at_death | self.owners(Patient.objects.filter(born, death_date=None), "pk")
