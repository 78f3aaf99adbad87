"""Excel workbooks. XlsxWriter makes the book with an empty table, and the rows are streamed into it.

By itself it would keep the rows in temporary files and send nothing until the last was written.
"""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from typing import Any
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

from xlsxwriter import Workbook

from clinic_app.exports.tables.table import Row, Sheet, Type

CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
SHEET = "xl/worksheets/sheet1.xml"
SHEET_ROWS = 1_048_576
# Keeps the sheet's XML within the 2 GB of a plain zip entry.
MAX_CELLS = 60_000_000
DAY_ZERO = date(1899, 12, 30)
# What XML cannot hold, and text that would be mistaken for the escape of it.
UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def max_rows(table: Sheet) -> int:
    return min(SHEET_ROWS - 1, MAX_CELLS // len(table.columns))


class Pipe:
    """A file that hands on what was written to it."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def write(self, piece: bytes) -> int:
        self.pieces.append(piece)
        return len(piece)

    def flush(self) -> None: ...

    def close(self) -> None: ...

    def drain(self) -> bytes:
        pieces, self.pieces = self.pieces, []
        return b"".join(pieces)


def write(table: Sheet, batches: Iterable[list[Row]]) -> Iterator[bytes]:
    parts, date_style = empty_book(table)
    # The stated size of the sheet would be that of the empty table.
    head, end, tail = re.sub(rb"<dimension [^>]*>", b"", parts.pop(SHEET)).partition(b"</sheetData>")
    writers = [cell_writer(column.type, date_style) for column in table.columns]
    pipe = Pipe()
    with ZipFile(pipe, "w", ZIP_DEFLATED, compresslevel=3) as book:
        for name, content in parts.items():
            book.writestr(name, content)
        with book.open(SHEET, "w") as sheet:
            sheet.write(head)
            for batch in batches:
                sheet.write("".join(row_of(row, writers) for row in batch).encode())
                yield pipe.drain()
            sheet.write(end + tail)
    yield pipe.drain()


def row_of(row: Row, writers: list[Callable[[Any], str]]) -> str:
    cells = ["<c/>" if value is None else cell(value) for cell, value in zip(writers, row, strict=True)]
    return f"<row>{''.join(cells)}</row>"


def cell_writer(kind: Type, date_style: int) -> Callable[[Any], str]:
    match kind:
        case Type.TEXT:
            return text_cell
        case Type.DATE:
            return lambda day: f'<c s="{date_style}"><v>{(day - DAY_ZERO).days}</v></c>'
        case Type.FLAG:
            return ("<c><v>0</v></c>", "<c><v>1</v></c>").__getitem__
    return "<c><v>{}</v></c>".format


def text_cell(text: str) -> str:
    """A string cell is never run as a formula, so the text stays as it is."""
    written = UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", escape(text))
    return f'<c t="inlineStr"><is><t xml:space="preserve">{written}</t></is></c>'


def empty_book(table: Sheet) -> tuple[dict[str, bytes], int]:
    """The files of a book with the table's headings and a sheet that explains them; the style of dates."""
    buffer = io.BytesIO()
    with Workbook(buffer, {"in_memory": True}) as book:
        bold, dates = book.add_format({"bold": True}), book.add_format({"num_format": "yyyy-mm-dd"})
        sheet, about = book.add_worksheet(table.name), book.add_worksheet("about")
        sheet.freeze_panes(1, 2)
        about.set_column(0, 0, 40)
        about.write_row(0, 0, [table.title, table.description], bold)
        for position, column in enumerate(table.columns):
            width = max(len(column.name) + 2, 18 if column.type == Type.TEXT else 11)
            sheet.set_column(position, position, width, dates if column.type == Type.DATE else None)
            sheet.write_string(0, position, column.name, bold)
            about.write_row(position + 2, 0, [column.name, column.meaning])
    with ZipFile(buffer) as files:
        return {name: files.read(name) for name in files.namelist()}, dates.xf_index
