"""SA vectors: the 241 factors in codebook order."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from clinic_app.analysis.selectors import upheld_findings
from clinic_app.exports.outcomes import Outcome, outcomes_of
from clinic_app.exports.selection import Scope
from clinic_app.exports.tables.table import NOTE_COLUMNS, VISIT_ID, Column, Row, Table, Type, note_cells
from clinic_app.records.models import Note
from ml_engine.codebook import FACTORS

POSITIONS = {code: position for position, code in enumerate(FACTORS)}
FACTOR_COLUMNS = [
    Column(code, Type.FLAG, f"{factor.category}: {factor.label} ({factor.kind}).")
    for code, factor in FACTORS.items()
]
VALUES = "1 is documented; 0 is not documented, which is not a denial; empty is not known."


def codes_found() -> QuerySet[Any]:
    return upheld_findings().values_list("note_id", "code", named=True)


def vector_of(outcomes: list[Outcome]) -> list[int | None]:
    """The union over the notes. A 0 needs them all to have been read."""
    complete = outcomes and all(each.findings is not None for each in outcomes)
    vector: list[int | None] = [0 if complete else None] * len(POSITIONS)
    for outcome in outcomes:
        for _, code in outcome.findings or ():
            if code in POSITIONS:
                vector[POSITIONS[code]] = 1
    return vector


def note_rows(scope: Scope) -> Iterator[tuple[int, Row]]:
    for outcome in outcomes_of(scope.notes(), codes_found()):
        yield outcome.note.patient_id, [*note_cells(outcome), *vector_of([outcome])]


def visit_rows(scope: Scope) -> Iterator[tuple[int, Row]]:
    by_visit = defaultdict(list)
    for outcome in outcomes_of(Note.objects.filter(visit__in=scope.visits(), in_error=False), codes_found()):
        by_visit[outcome.note.visit_id].append(outcome)
    visits = scope.visits().order_by("patient", "start", "pk")
    for patient_id, pk, start, end, kind in visits.values_list("patient", "pk", "start", "end", "kind"):
        outcomes = by_visit[pk]
        yield patient_id, [pk, start, end, kind, status_of(outcomes), len(outcomes), *vector_of(outcomes)]


def status_of(outcomes: list[Outcome]) -> str:
    if not outcomes:
        return "no_notes"
    read = sum(each.findings is not None for each in outcomes)
    return "read" if read == len(outcomes) else "partly_read" if read else "not_read"


NOTE_VECTORS = Table(
    "note_vectors",
    "Mental state by note",
    f"One row a note, with the {len(FACTORS)} factors of the SA vector in codebook order. {VALUES}",
    NOTE_COLUMNS + FACTOR_COLUMNS,
    note_rows,
    lambda scope: [scope.notes()],
)
VISIT_VECTORS = Table(
    "visit_vectors",
    "Mental state by visit",
    f"One row a visit, with every factor that any of its notes documents. {VALUES}"
    " Notes that belong to no visit are left out.",
    [
        VISIT_ID,
        Column("date", Type.DATE, "The day on which the visit began."),
        Column("end_date", Type.DATE, "The day on which it ended, if recorded."),
        Column("kind", Type.TEXT, "The kind of visit."),
        Column(
            "status", Type.TEXT, "Of its notes: read, partly_read, not_read or no_notes. Only read has 0s."
        ),
        Column("notes", Type.INTEGER, "How many notes it has."),
        *FACTOR_COLUMNS,
    ],
    visit_rows,
    lambda scope: [scope.visits()],
)
