"""CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from clinic_app.exports.tables.table import Row, Sheet, Type
from ml_engine.files.formulas import defused


def write(table: Sheet, batches: Iterable[list[Row]]) -> Iterator[bytes]:
    text_positions = [position for position, column in enumerate(table.columns) if column.type == Type.TEXT]
    # Most cells are codes and labels, which repeat.
    defuse = lru_cache(maxsize=4096)(defused)

    def safe(row: Row) -> list[Any]:
        cells: list[Any] = list(row)
        for position in text_positions:
            cells[position] = cells[position] and defuse(cells[position])
        return cells

    # Without the byte order mark, Excel garbles accented letters.
    yield lines([[column.name for column in table.columns]]).encode("utf-8-sig")
    for batch in batches:
        yield lines(map(safe, batch)).encode()


def lines(rows: Iterable[Sequence[Any]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue()
