"""What an analysis hands back: a sentence and some tables, all safe to show to a researcher."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

Style = Literal["text", "count", "decimal", "percent", "p"]
# None is "does not apply"; a hidden number is suppression.SUPPRESSED.
Cell = str | int | float | None


class TooFew(Exception):
    """The cohort cannot support the analysis. The message says why, and holds no small count."""


class Heading(NamedTuple):
    name: str
    label: str
    style: Style = "text"


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    method: str
    columns: list[dict[str, str]]
    rows: list[dict[str, Cell]]

    @classmethod
    def of(
        cls, name: str, title: str, method: str, headings: Sequence[Heading], rows: Iterable[Sequence[Cell]]
    ) -> "Table":
        names = [each.name for each in headings]
        cells = [dict(zip(names, row, strict=True)) for row in rows]
        return cls(name, title, method, [each._asdict() for each in headings], cells)


@dataclass(frozen=True)
class Report:
    summary: str
    tables: list[Table]
