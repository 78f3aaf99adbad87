from collections.abc import Iterator

from clinic_app.analysis.selectors import upheld_findings
from clinic_app.exports.outcomes import outcomes_of
from clinic_app.exports.selection import Scope
from clinic_app.exports.tables.table import NOTE_COLUMNS, Column, Row, Table, Type, note_cells
from ml_engine.codebook import SYNDROMES


def rows(scope: Scope) -> Iterator[tuple[int, Row]]:
    mentions = upheld_findings().filter(code__in=SYNDROMES)
    for outcome in outcomes_of(
        scope.notes(), mentions.values_list("note_id", "code", "assertion", named=True)
    ):
        values = dict.fromkeys(SYNDROMES, None if outcome.findings is None else "not_documented")
        values |= {code: each.assertion for code, each in outcome.by_concept().items()}
        yield outcome.note.patient_id, [*note_cells(outcome), *values.values()]


NOTE_SYNDROMES = Table(
    "syndromes",
    "Geriatric syndromes",
    f"One row a note, with each of the {len(SYNDROMES)} syndromes as present (now or in the past), negated,"
    " hypothetical, said of another person, or not documented.",
    NOTE_COLUMNS + [Column(code, Type.TEXT, each.definition) for code, each in SYNDROMES.items()],
    rows,
    lambda scope: [scope.notes()],
)
