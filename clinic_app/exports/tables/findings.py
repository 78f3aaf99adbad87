from collections.abc import Iterator
from typing import Any

from django.db.models import Exists, F, OuterRef, QuerySet

from clinic_app.analysis.concepts import LABELS, kind_of
from clinic_app.analysis.selectors import upheld_findings
from clinic_app.exports.outcomes import SOURCES, outcomes_of
from clinic_app.exports.selection import Scope
from clinic_app.exports.tables.table import NOTE_COLUMNS, Column, Row, Table, Type, note_cells
from ml_engine.codebook import SYNDROMES

COLUMNS = [
    Column("code", Type.TEXT, "The factor or syndrome, or gaf. Empty if the note has no finding."),
    Column("label", Type.TEXT, "The same in words."),
    Column("kind", Type.TEXT, "abnormal, normal (or denied), history (past or related only) or neutral."),
    Column("assertion", Type.TEXT, "For a syndrome: present, negated, hypothetical or other_person."),
    Column("value", Type.INTEGER, "For gaf: the score that the note states."),
    Column("source", Type.TEXT, "model (unchecked), or confirmed or added by a clinician."),
    Column("score", Type.DECIMAL, "The model's confidence, from 0 to 1."),
    Column("start", Type.INTEGER, "Where the evidence starts in the note, in code points."),
    Column("end", Type.INTEGER, "Where it ends, exclusive."),
    Column("evidence", Type.TEXT, "The words that show the finding."),
    Column("sentence", Type.TEXT, "Their sentence, shortened if it is very long."),
]
FETCHED = [
    "note_id",
    "code",
    "assertion",
    "value",
    "verdict",
    "score",
    "start",
    "end",
    "quote",
    "quote_start",
]


def rows(scope: Scope) -> Iterator[tuple[int, Row]]:
    findings = upheld_findings().annotate(verdict=F("correction__verdict")).order_by("start", "code")
    for outcome in outcomes_of(scope.notes(), findings.values_list(*FETCHED, named=True)):
        about_note = note_cells(outcome)
        for cells in map(finding_cells, outcome.findings) if outcome.findings else [[None] * len(COLUMNS)]:
            yield outcome.note.patient_id, [*about_note, *cells]


def finding_cells(finding: Any) -> Row:
    _, code, assertion, value, verdict, score, start, end, quote, quote_start = finding
    return (
        code,
        LABELS[code],
        kind_of(code, assertion).value,
        assertion if code in SYNDROMES else None,
        value,
        SOURCES[verdict],
        score,
        start,
        end,
        quote[start - quote_start : end - quote_start],
        quote,
    )


def counted(scope: Scope) -> list[QuerySet[Any]]:
    without = scope.notes().exclude(Exists(upheld_findings().filter(note=OuterRef("pk"))))
    return [upheld_findings().filter(note__in=scope.notes()), without]


FINDINGS = Table(
    "findings",
    "Findings with their evidence",
    "One row a finding, with its words and sentence from the note. Rejected findings are left out."
    " A note with none has one row, whose status says whether it was read.",
    NOTE_COLUMNS + COLUMNS,
    rows,
    counted,
)
