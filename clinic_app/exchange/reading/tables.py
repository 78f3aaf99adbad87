"""Reading one table or worksheet: a plain table, a manifest of documents, or an OMOP table."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from clinic_app.core.errors import Refusal
from clinic_app.exchange.models import Layout
from clinic_app.exchange.reading import omop
from clinic_app.exchange.reading.cells import DATE_TYPES, Cells, attendance_in, squeezed
from clinic_app.exchange.reading.intake import Intake, Origin
from clinic_app.exchange.reading.layouts import Match, recognised, signature_of
from clinic_app.exchange.reading.manifests import Documents
from clinic_app.exchange.reading.names import parts_of
from clinic_app.exchange.reading.orders import Orders, Question
from clinic_app.exchange.rows import storable
from clinic_app.exchange.schema import TABLES
from ml_engine.files import InputError
from ml_engine.files.grids import Grid, Rows
from ml_engine.files.line_breaks import Rejoiner

MAX_COLUMNS = 500
Take = Callable[[list[str], int], None]


class TableReader:
    def __init__(self, intake: Intake, grid: Grid, path: Path, origin: Origin, documents: Documents) -> None:
        self.intake, self.grid, self.path, self.documents = intake, grid, path, documents
        self.origin = replace(origin, file=f"{origin.file} [{grid.sheet}]") if grid.sheet else origin
        self.titles = [storable(title).strip()[:100] for title in grid.titles[:MAX_COLUMNS]]
        self.signature = signature_of(self.titles)
        self.layout = Layout.objects.filter(source=intake.run.source, signature=self.signature).first()
        self.about: dict[str, Any] = {"name": self.origin.file, "read_as": ""}
        self.rows: Callable[[], Rows] = grid.rows

    def read(self, *, only_if_known: bool = False) -> bool:
        """False if it is no table of ours and `only_if_known`, in which case nothing is counted."""
        omop_table = None if self.layout else omop.table_with(self.titles)
        match = None if omop_table is not None else self.match()
        if only_if_known and not omop_table and (not match or match.missing):
            return False
        try:
            if omop_table:
                self.about["read_as"] = f"OMOP {omop_table}"
                self.each_row(self.omop_taker(omop_table))
            elif match:
                self.each_row(self.plain_taker(match))
            else:
                self.intake.survey.unused[f"Rows of {self.origin.file}"] += self.each_row(None)
        except Question as question:
            self.about["question"] = str(question)
            self.intake.survey.questions.append(f"{self.origin.file}: {question}")
        finally:
            if omop_table is None:
                self.about |= {"signature": self.signature, "titles": list(filter(None, self.titles))}
            self.intake.describe(**self.about)
        return True

    def match(self) -> Match | None:
        if self.layout:
            return Match(TABLES[self.layout.table], self.layout.columns) if self.layout.table else None
        # A workbook's name says nothing of its other sheets, such as a page of notes on the export.
        match = recognised(self.titles, self.grid.sheet or self.path.stem)
        if self.grid.sheet and (not match or match.missing):
            match = recognised(self.titles, self.path.stem)
            return match if match and len(match.titles) > 1 else None
        return match

    def is_manifest(self) -> bool:
        return (match := self.match()) is not None and match.table.name == "manifest"

    def each_row(self, take: Take | None) -> int:
        rows, width = 0, len(self.grid.titles)
        for line, cells in self.rows():
            rows += 1
            if take is None:
                continue
            if isinstance(cells, InputError):
                self.intake.reject(self.origin.file, line, cells.cause)
            elif not self.grid.sheet and len(cells) > width and any(map(str.strip, cells[width:])):
                cause = (
                    "The row has more cells than the header. Put quotes round text that holds the separator."
                )
                self.intake.reject(self.origin.file, line, cause, {"row": " | ".join(cells)})
            else:
                take(cells, line)
        self.about["rows"] = rows
        return rows

    def rejoin_lines(self, places: dict[str, int], text: str, ids: list[str], day: str) -> None:
        if text in places and not self.grid.sheet:
            ids_at = [places[name] for name in ids if name in places]
            self.rows = Rejoiner(self.grid, places[text], ids_at, places.get(day)).rows

    def origin_with_dates_in(self, date_columns: dict[str, int]) -> Origin:
        asked = self.intake.run.date_order
        self.about["date_order"] = given = (self.layout and self.layout.date_order) or asked
        if asked and asked != given:
            raise Question(
                f"The date order is given as {asked}, but is remembered as {given} for this header."
            )
        return replace(
            self.origin, cells=Cells(self.intake.survey.remarks, Orders(self.grid, date_columns, given).of)
        )

    def plain_taker(self, match: Match) -> Take:
        table, names = match.table, [squeezed(title) for title in self.titles]
        self.about |= {"read_as": table.label, "table": table.name, "columns": match.titles}
        if match.missing:
            raise Question(
                f"It looks like {table.label.lower()}, but has no column for {', '.join(match.missing)}."
            )
        if twice := [title for title in match.titles.values() if names.count(squeezed(title)) > 1]:
            raise Question(f"Two columns are named {twice[0]}. Rename or remove one.")
        if not match.only_statuses:
            self.intake.survey.kinds = sorted({*self.intake.survey.kinds, table.kind})
        places = {name: names.index(squeezed(title)) for name, title in match.titles.items()}
        text, key = ("sign", "visit_id") if table.name == "signs" else ("text", "note_id")
        self.rejoin_lines(places, text, [key, "patient_id"], "date")
        unused = [title for index, title in enumerate(self.titles) if title and index not in places.values()]
        self.about["unused_columns"] = unused
        origin = self.origin_with_dates_in(
            {n: i for n, i in places.items() if table.columns[n].type in DATE_TYPES}
        )
        blanks = {name: "" for name in table.required if name in places}
        # A column titled icd9_code says which system its codes are in.
        if re.search("icd(9|10)", squeezed(match.titles.get("code", ""))):
            blanks["system"] = match.titles["code"]

        def take(row: list[str], line: int) -> None:
            cells = blanks | {name: row[index] for name, index in places.items() if index < len(row)}
            if table.name == "visits":
                cells = attendance_in(cells.get("status", "")) | cells
            if "full_name" in cells:
                cells = parts_of(cells.pop("full_name")) | cells
            try:
                more = self.documents.values_of(cells, self.path) if table.name == "manifest" else {}
            except Refusal as refusal:
                self.intake.reject(origin.file, line, str(refusal), cells)
            else:
                self.intake.take(table, cells, origin, line, **more)

        return take

    def omop_taker(self, name: str) -> Take:
        names = [title.lower() for title in self.titles]
        dated = {ours: names.index(theirs) for ours, theirs in omop.date_columns(name, names).items()}
        origin = self.origin_with_dates_in(dated)
        places = {title: index for index, title in enumerate(names)}
        self.rejoin_lines(places, "note_text", ["note_id", "person_id"], "note_date")
        return lambda row, line: omop.take(
            self.intake, name, dict(zip(names, row, strict=False)), origin, line
        )
