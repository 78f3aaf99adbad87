"""Where every format's rows are checked and staged, and where what was not used is counted."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count, groupby
from typing import Any

from clinic_app.core.errors import Refusal
from clinic_app.exchange.models import Import, Problem
from clinic_app.exchange.reading.cells import Cells, coded, note_text, squeezed
from clinic_app.exchange.rows import (
    IDENTITY,
    MAX_LISTED_PROBLEMS,
    Row,
    digest_of,
    listable,
    names_another_person,
    stamp_of,
    storable,
)
from clinic_app.exchange.schema import Table
from clinic_app.exchange.stage import Stage
from clinic_app.vocabulary.selectors import category_names
from ml_engine.reader.forms import form_text

MAX_LISTED_FILES = 200


@dataclass
class Survey:
    """What reading found. It is stored on the import as JSON."""

    files: list[dict[str, Any]] = field(default_factory=list)
    kinds: list[str] = field(default_factory=list)  # Of the plain tables that came, with rows or without.
    questions: list[str] = field(default_factory=list)
    remarks: Counter[str] = field(default_factory=Counter)
    unused: Counter[str] = field(default_factory=Counter)
    repeats: Counter[str] = field(default_factory=Counter)
    rejected: int = 0
    broken_files: int = 0
    unmapped: int = 0
    unmapped_codes: list[list[Any]] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Origin:
    file: str
    as_of: str
    cells: Cells


class Intake:
    def __init__(self, run: Import, stage: Stage, on_progress: Callable[[Import], None]) -> None:
        self.run, self.stage, self.on_progress, self.survey = run, stage, on_progress, Survey()
        self.problems: list[Problem] = []
        self.rows_read, self.reported_at = 0, time.monotonic()

    def take(
        self, table: Table, cells: dict[str, str], origin: Origin, line: int, *, kind: str = "", **more: Any
    ) -> None:
        """Stages one row. `more` holds its `lookups`, and values that are not cells."""
        self.count_row()
        try:
            row = self.row_from(table, cells, origin, line, more)
            row.kind = kind or row.kind
            self.add(row, has_id=not table.identified_by or bool(cells.get(table.key or "")))
        except Refusal as refusal:
            self.reject(origin.file, line, str(refusal), cells)
            if table.kind == "patients":
                self.keep_identity(table, cells, origin, line)
            elif table.kind == "periods" and squeezed(cells["team"]) != squeezed(self.run.team_name):
                # Without their period, a new patient would fall to the importing team.
                with suppress(Refusal):
                    key = origin.cells.value(table.columns["patient_id"], cells["patient_id"])
                    self.stage.add(
                        Row("rejected_periods", key, "", None, {}, origin.file, line, origin.as_of)
                    )

    def keep_identity(self, table: Table, cells: dict[str, str], origin: Origin, line: int) -> None:
        """A patient row that cannot be loaded may still show that its id now means someone else."""
        values, reader = {}, Cells(Counter(), origin.cells.order_of)
        for name in cells.keys() & {"patient_id", *IDENTITY}:
            with suppress(Refusal):
                values[name] = reader.value(table.columns[name], cells[name])
        if key := values.pop("patient_id", ""):
            self.stage.add(Row("rejected_patients", key, "", None, values, origin.file, line, origin.as_of))

    def row_from(
        self, table: Table, cells: dict[str, str], origin: Origin, line: int, more: dict[str, Any]
    ) -> Row:
        columns, lookups = table.columns, more.pop("lookups", {})
        values = {
            columns[name].field: origin.cells.value(columns[name], c) for name, c in cells.items()
        } | more
        if "status" in values or "retracted" in values:
            values["in_error"] = any([values.pop("status", False), values.pop("retracted", False)])
        for name in table.required:
            # A retraction needs only its id.
            excused = values.get("in_error") and name != table.key and values.get(table.key or "")
            if name in cells and not values[columns[name].field]:
                if not excused:
                    raise Refusal("The note is empty." if name == "text" else f"{name} is empty.")
                del values[columns[name].field]
        # Found this early because a period that is staged opens another team's patient to the import.
        if table.kind == "periods" and values.get("end") and values["end"] < values["start"]:
            raise Refusal("The end is before the start.")
        if values.get("code"):
            values["system"], values["code"] = coded(values.get("system", ""), values["code"])
        key = values.pop(table.key, "") if table.key else ""
        patient = key if table.kind == "patients" else values.pop("patient_id", "")
        if file := values.pop("file", None):
            key = key or digest_of(f"{patient}|{values.get('date')}|{file}")
        if not key:
            identity = [str(values.get(name, "")).lower() for name in table.identified_by]
            key = digest_of("|".join([patient, *identity])) if identity else str(self.rows_read)
        visit = values.pop("visit_id", None)
        return Row(table.kind, key, patient, visit, values, origin.file, line, origin.as_of, lookups)

    def add(self, row: Row, *, has_id: bool = True) -> None:
        """Of two rows with one id, the later version stands. Rows with no id stand side by side."""
        key = row.key
        for number in count(2):
            if self.stage.add(row):
                return
            first = self.stage.get(row.kind, [row.key])[row.key]
            if (first.patient, first.visit, first.values) == (row.patient, row.visit, row.values):
                break
            if row.kind == "patients" and names_another_person(first.values, row.values):
                self.stage.add(replace(first, values=first.values | {"disputed": True}), replace=True)
                raise Refusal(f"{first.file}, line {first.line} gives this id to someone else.")
            # A retraction need name neither the patient nor the visit.
            if len({first.patient, row.patient} - {""}) < 2 and (later := later_of(first, row)):
                earlier = first if later is row else row
                whole = replace(later, values=earlier.values | later.values)
                whole.patient = later.patient or earlier.patient
                whole.visit = earlier.visit if later.visit is None else later.visit
                self.stage.add(whole, replace=True)
                break
            if has_id:
                raise Refusal(f"{first.file}, line {first.line} has the same id with other values.")
            row.key = f"{key}-{number}"
        self.survey.repeats[row.kind] += 1

    def reject(self, file: str, line: int | None, cause: str, cells: dict[str, Any] | None = None) -> None:
        self.survey.rejected += 1
        if self.survey.rejected <= MAX_LISTED_PROBLEMS:
            listed = listable(cells or {})
            self.problems.append(
                Problem(run=self.run, file=file, line=line, cause=storable(cause), cells=listed)
            )
        if len(self.problems) >= 500:
            self.report()

    def describe(self, **file: Any) -> None:
        if len(self.survey.files) < MAX_LISTED_FILES or file.get("question"):
            self.survey.files.append(file)

    def count_row(self) -> None:
        self.rows_read += 1
        if time.monotonic() > self.reported_at + 1:
            self.report()

    def report(self) -> None:
        Problem.objects.bulk_create(self.problems)
        self.problems, self.reported_at = [], time.monotonic()
        self.run.move(rows_done=self.rows_read)
        self.on_progress(self.run)

    def fold_forms(self) -> None:
        """A visit's (category, sign) rows become one note."""
        names = category_names(self.run.source.synthetic)
        for _, group in groupby(self.stage.take_out("signs"), key=lambda row: (row.visit, row.patient)):
            first, *_ = rows = list(group)
            values = {name: each for name, each in first.values.items() if name not in ("category", "sign")}
            try:
                signs = [(row.values["category"], row.values["sign"]) for row in rows]
                text = note_text(form_text(signs, names))
                values |= {"text": text, "is_form": True}
                self.add(
                    replace(first, kind="notes", key=f"form-{digest_of(first.visit or '')}", values=values)
                )
            except Refusal as refusal:
                self.reject(first.file, first.line, str(refusal), first.as_cells())

    def fold_deaths(self) -> None:
        """OMOP keeps deaths in a table of their own, which may come without the person."""
        for death in self.stage.take_out("deaths"):
            if person := self.stage.get("patients", [death.key]).get(death.key):
                row = replace(person, values=person.values | death.values)
            else:
                row = replace(death, kind="patients", values=death.values | {"must_exist": True})
            self.stage.add(row, replace=True)


def later_of(one: Row, other: Row) -> Row | None:
    """By the rows' own times, else by their files' days, else the one that retracts."""
    for rank in (lambda row: stamp_of(row.values), lambda row: row.as_of[:10]):
        if rank(one) and rank(other) and rank(one) != rank(other):
            return max(one, other, key=rank)
    retractions = [row for row in (one, other) if row.values.get("in_error")]
    return retractions[0] if len(retractions) == 1 else None
