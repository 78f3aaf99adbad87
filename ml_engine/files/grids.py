"""A delimited file or a worksheet as rows of text, for callers that must go on past a bad row."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ml_engine.files.archives import check_package
from ml_engine.files.decoding import InputError, encoding_of
from ml_engine.files.tables import DELIMITERS, LINES_BEFORE_HEADER

MAX_LINE = 1 << 25
# What reports and database clients put between and below the rows.
FURNITURE = re.compile(r"(grand |sub)?totals?:?|-{3,}|`{3}\w*|\(\d+ rows?( affected)?\)", re.IGNORECASE)

Rows = Iterator[tuple[int, list[str] | InputError]]
Score = Callable[[list[str]], int]


class Record(NamedTuple):
    line: int
    cells: list[str] | InputError
    written: str = ""  # As it stands in a delimited file.


@dataclass(frozen=True)
class Grid:
    sheet: str
    header_line: int
    titles: list[str]
    read: Callable[[], Iterator[Record]]
    delimiter: str

    def records(self) -> Iterator[Record]:
        return (record for record in self.read() if record.line > self.header_line)

    def rows(self) -> Rows:
        """The rows of data below the header, each with the line that it starts on."""
        for line, cells, _ in filter(self.holds_data, self.records()):
            # A sheet stores no empty cell at the end of a row, but the column is there all the same.
            if self.sheet and isinstance(cells, list):
                cells.extend([""] * (len(self.titles) - len(cells)))
            yield line, cells

    def holds_data(self, record: Record) -> bool:
        if isinstance(cells := record.cells, InputError):
            return True
        first = next(filter(None, map(str.strip, cells)), "")
        return bool(first) and cells != self.titles and not FURNITURE.fullmatch(first)


def grids_in(path: Path, score: Score) -> list[Grid]:
    """A grid for each sheet that is not empty. Its header is the early row that `score` likes best."""
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        check_package(path)
        with closing(open_workbook(path)) as workbook:
            sheets = [each.title for each in workbook.worksheets if each.sheet_state == "visible"]
        found = [headed(sheet, {"": partial(sheet_rows, path, sheet)}, score) for sheet in sheets]
    else:
        encoding = encoding_of(path)
        readers = {each: partial(delimited_rows, path, encoding, each) for each in DELIMITERS}
        found = [headed("", readers, score)]
    return [grid for grid in found if grid]


def headed(sheet: str, readers: Mapping[str, Callable[[], Iterator[Record]]], score: Score) -> Grid | None:
    candidates = [
        Grid(sheet, line, cells, read, delimiter)
        for delimiter, read in readers.items()
        for line, cells, _ in islice(read(), LINES_BEFORE_HEADER)
        if isinstance(cells, list) and any(map(str.strip, cells))
    ]

    def merit(grid: Grid) -> tuple[int, int, int]:
        short = [title for title in grid.titles if 0 < len(title.strip()) < 80]
        return score(short), len(short), -grid.header_line

    return max(candidates, key=merit, default=None)


def bounded_lines(path: Path, encoding: str) -> Iterator[str]:
    try:
        with path.open(encoding=encoding, newline="") as file:
            for number, line in enumerate(iter(partial(file.readline, MAX_LINE), ""), start=1):
                if len(line) == MAX_LINE:
                    raise InputError(path, f"The line is over the limit of {MAX_LINE >> 20} MB.", number)
                yield line.removeprefix("\ufeff")
    except UnicodeError as error:
        raise InputError(path, "It mixes text encodings. Save it as UTF-8.") from error


def delimited_rows(path: Path, encoding: str, delimiter: str) -> Iterator[Record]:
    source, number, width = bounded_lines(path, encoding), 1, 0
    taken: list[str] = []
    again: deque[str] = deque()

    def lines() -> Iterator[str]:
        while line := (again.popleft() if again else next(source, "")):
            taken.append(line)
            yield line

    def is_bare_row(line: str) -> bool:
        """Database clients write tabs or bars and never quote, so a mark there is part of the text."""
        return delimiter in "\t|" and line.count(delimiter) + 1 == width > 2 and not line.startswith('"')

    while True:
        try:
            for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=True):
                if len(taken) > 1 and all(map(is_bare_row, taken)):
                    raise csv.Error  # Two stray marks have joined rows, which may be of two patients.
                width = len(cells) or width
                yield Record(number, cells, "".join(taken))
                number += len(taken)
                taken.clear()
        except csv.Error:
            if is_bare_row(taken[0]) and taken[0].count('"') % 2 == 0:
                yield Record(number, taken[0].rstrip("\r\n").split(delimiter), taken[0])
            else:
                error = InputError(path, "A quotation mark is out of place or never closed.", number)
                yield Record(number, error, taken[0])
            # The open quote swallowed the lines after it, which may be good rows.
            again.extendleft(reversed(taken[1:]))
            number += 1
            taken.clear()
        else:
            return


def open_workbook(path: Path) -> Any:
    from openpyxl import load_workbook

    try:
        return load_workbook(path, read_only=True, data_only=True)
    except Exception as error:  # A damaged package fails in many ways, none of them ours.
        raise InputError(path, "The workbook is damaged. Open it and save it again.") from error


def sheet_rows(path: Path, name: str) -> Iterator[Record]:
    with closing(open_workbook(path)) as workbook:
        sheet = workbook[name]
        sheet.reset_dimensions()  # Some programs write a wrong size, which would cut rows off.
        try:
            for line, cells in enumerate(sheet.iter_rows(), start=1):
                yield Record(line, [shown(cell) for cell in cells])
        except Exception as error:
            raise InputError(path, "The workbook is damaged. Open it and save it again.") from error


def shown(cell: Any) -> str:
    """The cell as its author saw it: 123 under the format 00000 is the id 00123."""
    match cell.value:
        case None:
            return ""
        case datetime() as moment:
            return moment.isoformat().removesuffix("T00:00:00")
        case bool() as flag:
            return str(flag)
        case int() | float() as number if float(number).is_integer():
            width = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
            return str(int(number)).zfill(width)
        case other:
            return str(other).replace("_x000D_", "\r")
