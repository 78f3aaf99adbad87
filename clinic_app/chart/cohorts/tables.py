"""A result's tables in words and figures."""

from dataclasses import dataclass

from ml_engine.cohorts.report import Cell, Table
from ml_engine.cohorts.suppression import SUPPRESSED

PATTERNS = {"text": "{}", "count": "{:,}", "decimal": "{:.2f}", "percent": "{:.0f}%", "p": "{:.3f}"}
# Tables that are shown as one part for each value of a column.
SPLIT_BY = {"tests": "against", "factors": "diagnosis", "by_age": "group", "by_team": "group"}


@dataclass(frozen=True)
class ShownCell:
    text: str
    look: str


def shown(value: Cell, style: str) -> ShownCell:
    if style == "text":
        return ShownCell(str(value or ""), "")
    if value is None:
        return ShownCell("\N{EN DASH}", "end quiet")
    if value == SUPPRESSED:
        return ShownCell("Suppressed", "end suppressed")
    if style == "p" and float(value) < 0.001:
        return ShownCell("< 0.001", "end")
    if style == "percent" and 0 < float(value) < 1:
        return ShownCell("< 1%", "end")
    return ShownCell(PATTERNS[style].format(value), "end")


class ShownTable:
    """`only` keeps the rows with these values, and drops the columns that would then repeat."""

    def __init__(self, table: Table, only: dict[str, str] | None = None) -> None:
        only = only or {}
        self.name, self.title, self.method = table.name, table.title, table.method
        self.columns = [each for each in table.columns if each["name"] not in ("code", *only)]
        rows = [row for row in table.rows if only.items() <= row.items()]
        self.rows = [[shown(row[each["name"]], each["style"]) for each in self.columns] for row in rows]
        self.has_suppressed = any(SUPPRESSED in row.values() for row in rows)


@dataclass(frozen=True)
class Result:
    about: Table

    @property
    def parts(self) -> dict[str, ShownTable]:
        if not (column := SPLIT_BY.get(self.about.name)):
            return {"": ShownTable(self.about)}
        values = dict.fromkeys(str(row[column]) for row in self.about.rows)
        return {value: ShownTable(self.about, {column: value}) for value in values}

    @property
    def has_suppressed(self) -> bool:
        return ShownTable(self.about).has_suppressed
