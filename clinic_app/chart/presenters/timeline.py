"""The mental-state timeline: categories, opening to factors, by contact."""

from collections import defaultdict
from dataclasses import dataclass, field

from django.core.paginator import Paginator

from clinic_app.analysis.concepts import IS_FACTOR, LABELS
from clinic_app.analysis.models import Finding
from clinic_app.analysis.selectors import Progress, copied_from, progress_of, upheld_findings
from clinic_app.chart.presenters.links import Links
from clinic_app.chart.presenters.ordering import CATEGORIES, GROUP_OF, NOT_A_DENIAL, RANK
from clinic_app.records.models import Note, Patient, Visit, spelled
from ml_engine.codebook import Kind

NOTES_A_PAGE = 30


@dataclass
class Column:
    date: str
    contact: str
    is_admission: bool
    url: str
    progress: Progress = Progress.READ


@dataclass
class Cell:
    kind: Kind
    url: str
    labels: list[str]
    quote: str
    copied_from: str


@dataclass
class Row:
    name: str
    cells: list[Cell | None]
    factors: list["Row"] = field(default_factory=list)


class Timeline:
    def __init__(self, patient: Patient, page_number: str | None) -> None:
        notes = (
            patient.notes.filter(in_error=False).select_related("summary", "visit").order_by("-date", "-id")
        )
        self.page = Paginator(notes, NOTES_A_PAGE).get_page(page_number)
        self.notes = list(self.page)[::-1]
        self.links = Links(patient.pk)
        self.columns, self._column_of = self._columns()

        by_id = {note.pk: note for note in self.notes}
        findings = list(upheld_findings().filter(IS_FACTOR, note__in=by_id).order_by("note", "start"))
        for finding in findings:
            finding.note = by_id[finding.note_id]
        self._copied = copied_from(patient.pk, findings)
        self.rows = self._rows(findings)
        self.undocumented = [name for name in CATEGORIES if all(row.name != name for row in self.rows)]

    def _columns(self) -> tuple[list[Column], dict[int, int]]:
        """A visit's notes of one day share a column; a stay's admission and discharge notes do not."""
        progress = progress_of(self.notes)
        positions: dict[object, int] = {}
        columns: list[Column] = []
        column_of = {}
        for note in self.notes:
            visit = note.visit if note.visit and not note.visit.in_error else None
            position = positions.setdefault((visit.pk, note.date) if visit else note.pk, len(columns))
            if position == len(columns):
                columns.append(self._column(note, visit))
            if progress[note.pk] != Progress.READ:
                columns[position].progress, columns[position].url = (
                    progress[note.pk],
                    self.links.note(note.pk),
                )
            column_of[note.pk] = position
        return columns, column_of

    def _column(self, note: Note, visit: Visit | None) -> Column:
        contact = visit.get_kind_display() if visit else "Note"
        is_admission = visit is not None and visit.kind == Visit.Kind.INPATIENT
        return Column(spelled(note.date), contact, is_admission, self.links.note(note.pk))

    def _rows(self, findings: list[Finding]) -> list[Row]:
        by_category: dict[str, dict[str, list[Finding]]] = defaultdict(lambda: defaultdict(list))
        for finding in sorted(findings, key=lambda each: RANK[each.code]):
            by_category[GROUP_OF[finding.code]][finding.code].append(finding)
        return [
            Row(
                category,
                self._cells([finding for each in by_code.values() for finding in each], whole_category=True),
                [
                    Row(LABELS[code], self._cells(each, whole_category=False))
                    for code, each in by_code.items()
                ],
            )
            for category, by_code in by_category.items()
        ]

    def _cells(self, findings: list[Finding], *, whole_category: bool) -> list[Cell | None]:
        """`findings` are in reading order, so the first in a column is the one that matters most."""
        by_column = defaultdict(list)
        for finding in sorted(findings, key=lambda each: each.code in NOT_A_DENIAL):
            by_column[self._column_of[finding.note_id]].append(finding)
        cells: list[Cell | None] = [None] * len(self.columns)
        for position, found in by_column.items():
            first, source = found[0], self._copied.get(found[0].pk)
            cells[position] = Cell(
                Kind.HISTORY if whole_category and first.code in NOT_A_DENIAL else first.kind,
                self.links.note(first.note_id, first.code),
                list(dict.fromkeys(LABELS[each.code] for each in found)),
                first.quote,
                spelled(source.date) if source else "",
            )
        return cells

    def by_column(self) -> list[tuple[Column, list[Cell]]]:
        """Each contact's factors, the latest contact first."""
        factors = [factor for row in self.rows for factor in row.factors]
        return [
            (column, [cell for factor in factors if (cell := factor.cells[position])])
            for position, column in enumerate(self.columns)
        ][::-1]

    def for_plot(self) -> dict[str, object]:
        def plain(row: Row) -> dict[str, object]:
            cells = [cell and vars(cell) for cell in row.cells]
            return {"name": row.name, "cells": cells, "factors": [plain(each) for each in row.factors]}

        return {"columns": [vars(each) for each in self.columns], "rows": [plain(row) for row in self.rows]}
