import csv
import io
from datetime import date

import openpyxl
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from clinic_app.exports.formats import FORMATS, parquet
from clinic_app.exports.tables import TABLES
from clinic_app.exports.tables.table import PATIENT_COLUMNS, Column, Sheet, Type

TABLE = Sheet(
    "all", "All", "Every type.", PATIENT_COLUMNS[:2] + [Column(each.name, each, "A column.") for each in Type]
)
ROWS = [
    [1, "007", "=1+1 Zoë 🙂", 2**40, 1, 45, 0.25, date(1959, 3, 4)],
    [2, "1E5", None, None, None, None, None, None],
    [3, "N3", "a,b\n“c”", 3, 0, 0, 0.0, date(2026, 12, 31)],
]
NASTY = st.lists(st.sampled_from([*"=+-@;,\t\r\n \"'<&a\x0b\uffff", "_x000D_", "]]>"]), min_size=1).map(
    "".join
)
QUICK = settings(max_examples=60, derandomize=True, deadline=None)


def written(suffix, *batches, table=TABLE):
    return b"".join(FORMATS[suffix].write(table, iter(batches)))


def with_text(text):
    return [[1, "N1", text, *ROWS[0][3:]]]


def test_a_workbook_keeps_types_gaps_and_leading_zeros():
    book = openpyxl.load_workbook(io.BytesIO(written("xlsx", ROWS[:1], [], ROWS[1:])))
    header, *rows = book["all"].iter_rows()
    assert [cell.value for cell in header] == [column.name for column in TABLE.columns]
    assert [[c.value.date() if c.is_date else c.value for c in row] for row in rows] == ROWS
    assert rows[0][2].data_type == "s"
    assert ("TEXT", "A column.") in book["about"].values


def test_parquet_keeps_types_gaps_and_order_across_its_parts(monkeypatch):
    monkeypatch.setattr(parquet, "CELLS_A_PART", len(TABLE.columns))
    frame = pl.read_parquet(written("parquet", ROWS[:2], ROWS[2:]))
    assert [list(row) for row in frame.rows()] == ROWS
    assert frame.schema["FLAG"] == pl.Int8


def test_csv_opens_in_excel_as_utf8_with_formulas_defused():
    assert written("csv", ROWS[:2]).decode().splitlines() == [
        "\ufeffpatient_id,record_number,TEXT,ID,FLAG,INTEGER,DECIMAL,DATE",
        "1,007,'=1+1 Zoë 🙂,1099511627776,1,45,0.25,1959-03-04",
        "2,1E5,,,,,,",
    ]


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_an_empty_export_still_has_its_columns(table):
    names = [column.name for column in table.columns]
    assert pl.read_csv(written("csv", table=table)).columns == names
    assert pl.read_parquet(written("parquet", table=table)).columns == names
    book = CalamineWorkbook.from_filelike(io.BytesIO(written("xlsx", table=table)))
    assert book.get_sheet_by_index(0, load_merged_cells=False).to_python() == [names]


@QUICK
@given(NASTY, st.sampled_from(",;\t"))
@example(' \t=HYPERLINK("x")', ",")
@example('low;"=1+1', ";")
def test_no_csv_cell_is_a_formula_whatever_the_spreadsheet_splits_on(text, delimiter):
    content = io.StringIO(written("csv", with_text(text)).decode(), newline="")
    cells = [cell for row in csv.reader(content, delimiter=delimiter) for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]
    if delimiter == ",":
        assert cells[len(TABLE.columns) + 2].replace("'", "") == text.replace("'", "")


@QUICK
@given(NASTY.map(lambda text: text.replace("\uffff", "") or "a"))
def test_a_workbook_gives_back_any_text_exactly(text):
    book = CalamineWorkbook.from_filelike(io.BytesIO(written("xlsx", with_text(text))))
    assert book.get_sheet_by_index(0, load_merged_cells=False).to_python()[1][2] == text
