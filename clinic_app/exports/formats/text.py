"""CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from clinic_app.exports.tables.table import Row, Table, Type

# A spreadsheet set to semicolons or tabs ignores our quoting, so a cell can also begin inside a value.
# The last four signs are the full-width ones.
FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=(?:"|[^\S\t\r\n])*[=+\-@\uff1d\uff0b\uff0d\uff20])""")


def defused(text: str) -> str:
    """Puts an apostrophe before whatever a spreadsheet could run as a formula."""
    return FORMULA.sub("'", text)


def write(table: Table, batches: Iterable[list[Row]]) -> Iterator[bytes]:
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
