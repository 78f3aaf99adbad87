from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from enum import Enum, auto
from typing import Any

from django.db.models import QuerySet

from clinic_app.exports.outcomes import Outcome
from clinic_app.exports.selection import Scope

Row = Sequence[str | int | float | date | None]


class Type(Enum):
    TEXT = auto()
    ID = auto()
    FLAG = auto()
    INTEGER = auto()
    DECIMAL = auto()
    DATE = auto()


@dataclass(frozen=True)
class Column:
    name: str
    type: Type
    meaning: str


PATIENT_COLUMNS = [
    Column("patient_id", Type.ID, "The patient's id in MindChart and its API."),
    Column("record_number", Type.TEXT, "The patient's record number."),
    Column("research_opt_out", Type.FLAG, "1 if the patient has opted out: leave them out of any research."),
]
VISIT_ID = Column("visit_id", Type.ID, "The visit's id, if there is one.")
STATUS = Column(
    "status",
    Type.TEXT,
    "Whether the note was read: read, waiting, failed or unreadable (a scan, or not in English)."
    " Unless it was read, its values are empty.",
)
NOTE_COLUMNS = [
    VISIT_ID,
    Column("note_id", Type.ID, "The note's id."),
    Column("date", Type.DATE, "The date of the note."),
    STATUS,
    Column("model_version", Type.TEXT, "The version of the reader. Clinicians' corrections are applied."),
]


def note_cells(outcome: Outcome) -> Row:
    note = outcome.note
    return note.visit_id, note.pk, note.date, outcome.progress.value, outcome.model_version


@dataclass(frozen=True)
class Sheet:
    """All that a file format needs to know of a table."""

    name: str
    title: str
    description: str
    own_columns: list[Column]

    @property
    def columns(self) -> list[Column]:
        return self.own_columns


@dataclass(frozen=True)
class Table(Sheet):
    # Each row comes as its patient's id and the cells of `own_columns`, in the order of patients.
    rows: Callable[[Scope], Iterable[tuple[int, Row]]]
    # Between them these have as many rows as the table, and the database can count them.
    counted: Callable[[Scope], list[QuerySet[Any]]]
    # For a table whose columns follow the codebook: makes it anew for the demo, or for the real clinic.
    of_clinic: Callable[[bool], "Table"] | None = None

    @property
    def columns(self) -> list[Column]:
        return PATIENT_COLUMNS + self.own_columns

    def is_longer_than(self, rows: int, scope: Scope) -> bool:
        """Stops counting at the limit, so that a refusal is quick however large the clinic."""
        for each in self.counted(scope):
            rows -= each.values("pk")[: rows + 1].count()
            if rows < 0:
                return True
        return False
