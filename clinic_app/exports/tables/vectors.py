"""SA vectors: the 241 factors in codebook order, then those that the clinic has added."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from django.db.models import F, QuerySet

from clinic_app.analysis.models import Reading
from clinic_app.analysis.selectors import upheld_findings
from clinic_app.exports.outcomes import Outcome, outcomes_of
from clinic_app.exports.selection import Scope
from clinic_app.exports.tables.table import NOTE_COLUMNS, VISIT_ID, Column, Row, Table, Type, note_cells
from clinic_app.records.models import Note
from clinic_app.vocabulary.searching import Unsought
from clinic_app.vocabulary.selectors import all_factors
from ml_engine.codebook import FACTORS, Factor

VALUES = (
    "1 is documented; 0 is not documented, which is not a denial; empty is not known, as when a factor was"
    " retired or the reader had not been taught it."
)
VISIT_COLUMNS = [
    VISIT_ID,
    Column("date", Type.DATE, "The day on which the visit began."),
    Column("end_date", Type.DATE, "The day on which it ended, if recorded."),
    Column("kind", Type.TEXT, "The kind of visit."),
    Column("status", Type.TEXT, "Of its notes: read, partly_read, not_read or no_notes. Only read has 0s."),
    Column("notes", Type.INTEGER, "How many notes it has."),
]


def codes_found() -> QuerySet[Any]:
    return upheld_findings().values_list("note_id", "code", named=True)


class Vectors:
    def __init__(self, factors: Mapping[str, Factor], unsought: Unsought | None = None) -> None:
        self.positions = {code: position for position, code in enumerate(factors)}
        self.columns = [
            Column(code, Type.FLAG, f"{factor.category}: {factor.label} ({factor.kind}).")
            for code, factor in factors.items()
        ]
        self.unsought = unsought

    @classmethod
    def of_clinic(cls, synthetic: bool) -> "Vectors":
        return cls(all_factors(synthetic), Unsought(synthetic))

    def unsought_in(self, notes: QuerySet[Note]) -> dict[int, set[str]]:
        if not self.unsought:
            return {}
        current = Reading.objects.filter(
            revision__note__in=notes, revision__number=F("revision__note__revision_number")
        )
        return {
            note_id: self.unsought.in_reading(version, read_at) & self.positions.keys()
            for note_id, version, read_at in current.values_list("revision__note", "model_version", "read_at")
        }

    def vector_of(self, outcomes: list[Outcome], unsought: Mapping[int, set[str]]) -> list[int | None]:
        """The union over the notes. A 0 needs them all to have been read for that factor."""
        complete = outcomes and all(each.findings is not None for each in outcomes)
        vector: list[int | None] = [0 if complete else None] * len(self.positions)
        for outcome in outcomes:
            for code in unsought.get(outcome.note.pk, ()):
                vector[self.positions[code]] = None
        for outcome in outcomes:
            for _, code in outcome.findings or ():
                if code in self.positions:
                    vector[self.positions[code]] = 1
        return vector

    def note_rows(self, scope: Scope) -> Iterator[tuple[int, Row]]:
        outcomes, unsought = outcomes_of(scope.notes(), codes_found()), self.unsought_in(scope.notes())
        for outcome in outcomes:
            yield outcome.note.patient_id, [*note_cells(outcome), *self.vector_of([outcome], unsought)]

    def visit_rows(self, scope: Scope) -> Iterator[tuple[int, Row]]:
        notes, by_visit = Note.objects.filter(visit__in=scope.visits(), in_error=False), defaultdict(list)
        for outcome in outcomes_of(notes, codes_found()):
            by_visit[outcome.note.visit_id].append(outcome)
        unsought, visits = self.unsought_in(notes), scope.visits().order_by("patient", "start", "pk")
        for patient_id, pk, start, end, kind in visits.values_list("patient", "pk", "start", "end", "kind"):
            outcomes = by_visit[pk]
            vector = self.vector_of(outcomes, unsought)
            yield patient_id, [pk, start, end, kind, status_of(outcomes), len(outcomes), *vector]

    def by_note(self) -> Table:
        return Table(
            "note_vectors",
            "Mental state by note",
            f"One row a note, with the {len(FACTORS)} factors of the SA vector in codebook order, then the"
            f" clinic's own. {VALUES}",
            NOTE_COLUMNS + self.columns,
            self.note_rows,
            lambda scope: [scope.notes()],
            lambda synthetic: self.of_clinic(synthetic).by_note(),
        )

    def by_visit(self) -> Table:
        return Table(
            "visit_vectors",
            "Mental state by visit",
            f"One row a visit, with every factor that any of its notes documents. {VALUES}"
            " Notes that belong to no visit are left out.",
            VISIT_COLUMNS + self.columns,
            self.visit_rows,
            lambda scope: [scope.visits()],
            lambda synthetic: self.of_clinic(synthetic).by_visit(),
        )


def status_of(outcomes: list[Outcome]) -> str:
    if not outcomes:
        return "no_notes"
    read = sum(each.findings is not None for each in outcomes)
    return "read" if read == len(outcomes) else "partly_read" if read else "not_read"


NOTE_VECTORS, VISIT_VECTORS = Vectors(FACTORS).by_note(), Vectors(FACTORS).by_visit()
