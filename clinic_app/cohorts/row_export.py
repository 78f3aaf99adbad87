"""The rows that an analysis used, under pseudonyms and with each patient's dates shifted."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from django.utils.crypto import salted_hmac

from clinic_app.accounts.models import User
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.cohorts.code_sets import READY
from clinic_app.cohorts.models import Analysis, Cohort
from clinic_app.cohorts.selectors import OPEN_TO_RESEARCH
from clinic_app.exports.tables.table import Column, Row, Sheet, Type
from clinic_app.records.bulk import among
from clinic_app.records.models import Patient
from ml_engine.codebook import SYNDROMES
from ml_engine.cohorts.scores import SCORES
from ml_engine.cohorts.vectors import IN_ORDER, flags_of

Kind = Analysis.Kind
PATIENTS_A_BATCH = 500
LONGEST_SHIFT = 365
OLDEST_AGE = 90
ABOUT = "Pseudonymised, not anonymous. Each patient's dates are all moved back by the same 1 to 365 days."
PSEUDONYM = Column(
    "pseudonym", Type.TEXT, "The same in every export of this cohort, and in no other cohort's."
)
DAY = Column("date", Type.DATE, "Shifted.")
AGE = Column(
    "age", Type.INTEGER, f"At the analysis, or at death. {OLDEST_AGE} stands for {OLDEST_AGE} and over."
)
DIAGNOSIS = Column("diagnosis", Type.TEXT, "The patient's single diagnosis.")
VECTOR = [
    Column(each.code, Type.FLAG, f"{each.label}: 1 documented, 0 not, empty not known.") for each in IN_ORDER
]
COLUMNS: dict[str, list[Column]] = {
    Kind.ADMISSION: [
        DAY,
        Column("admitted", Type.DATE, "The first admission, shifted."),
        Column("time", Type.TEXT, "The time around the admission that this day stands for."),
        Column("score", Type.INTEGER, "The measure on that day."),
    ],
    Kind.PHENOTYPES: [
        DAY,
        DIAGNOSIS,
        Column("fitted", Type.FLAG, "1 for the distinct vectors of the PCA."),
        *VECTOR,
    ],
    Kind.PROFILE: [DAY, DIAGNOSIS, Column("fitted", Type.FLAG, "0 for a patient who was held out."), *VECTOR],
    Kind.SYNDROMES: [
        AGE,
        Column("team", Type.TEXT, "The team that has or last had the patient."),
        *(
            Column(f"{way}_{code}", Type.FLAG, f"{each.label}, {way}.")
            for way in ("written", "coded")
            for code, each in SYNDROMES.items()
        ),
    ],
    Kind.DESCRIPTION: [
        AGE,
        Column("sex", Type.TEXT, "As recorded."),
        *(Column(name, Type.FLAG, f"{each.label}, ever recorded.") for name, each in READY.items()),
        Column("date", Type.DATE, "Of the latest note, shifted. Empty if there is none, or it was not read."),
        *(Column(f"{name}_score", Type.INTEGER, "Empty if not documented.") for name in SCORES),
        *VECTOR,
    ],
}


@dataclass(frozen=True, order=True)
class Disguise:
    pseudonym: str
    shift: timedelta

    @classmethod
    def of(cls, cohort: Cohort, patient_id: int) -> "Disguise":
        digest = salted_hmac("mindchart.cohorts", f"{cohort.salt}:{patient_id}", algorithm="sha256").digest()
        return cls(f"P{digest[:8].hex()}", timedelta(1 + int.from_bytes(digest[8:]) % LONGEST_SHIFT))

    def moved(self, day: str | None) -> date | None:
        return date.fromisoformat(day) - self.shift if day else None


def sheet_of(analysis: Analysis) -> Sheet:
    return Sheet("rows", str(analysis), ABOUT, [PSEUDONYM, *COLUMNS[analysis.kind]])


def count_rows(analysis: Analysis) -> int:
    return sum(map(len, analysis.members.values_list("rows", flat=True).iterator()))


def audited_batches(actor: User, analysis: Analysis) -> Iterator[list[Row]]:
    """In the order of pseudonyms, which says nothing of the order of registration."""
    disguises = {
        pk: Disguise.of(analysis.cohort, pk) for pk in analysis.members.values_list("patient", flat=True)
    }
    ordered = sorted(disguises, key=lambda pk: disguises[pk].pseudonym)
    for start in range(0, len(ordered), PATIENTS_A_BATCH):
        batch = ordered[start : start + PATIENTS_A_BATCH]
        # Checked again, as someone can opt out while a long export runs.
        still_open = Patient.objects.filter(OPEN_TO_RESEARCH, among("pk", batch))
        stored = dict(analysis.members.filter(patient__in=still_open).values_list("patient", "rows"))
        audit.record_reads(actor, Event.COHORT_ROWS_EXPORTED, stored, analysis_id=analysis.pk)
        yield [
            [disguises[pk].pseudonym, *cells_of(analysis.kind, row, disguises[pk])]
            for pk in batch
            for row in stored.get(pk, [])
        ]


def cells_of(kind: str, row: list[Any], disguise: Disguise) -> Row:
    """`row` is one of ml_engine.cohorts.rows, less its patient."""
    match kind:
        case Kind.ADMISSION:
            day, admitted, time, score = row
            return [disguise.moved(day), disguise.moved(admitted), time, score]
        case Kind.SYNDROMES:
            age, team, *ways = row
            return [capped(age), team, *(int(code in codes) for codes in ways for code in SYNDROMES)]
        case Kind.DESCRIPTION:
            age, sex, diagnoses, day, vector = row
            diagnosed = [int(each.label in diagnoses) for each in READY.values()]
            scores = [score.of(vector or ()) for score in SCORES.values()]
            flags = [None] * len(VECTOR) if vector is None else flags_of(vector)
            return [capped(age), sex, *diagnosed, disguise.moved(day), *scores, *flags]
    day, diagnosis, fitted, vector = row
    return [disguise.moved(day), diagnosis, int(fitted), *flags_of(vector)]


def capped(age: int | None) -> int | None:
    return age and min(age, OLDEST_AGE)
