"""File formats. Each turns batches of rows into pieces of a file."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from clinic_app.exports.formats import parquet, text, xlsx
from clinic_app.exports.tables.table import Row, Sheet


@dataclass(frozen=True)
class Format:
    title: str
    content_type: str
    write: Callable[[Sheet, Iterable[list[Row]]], Iterator[bytes]]
    max_rows: Callable[[Sheet], int] | None = None


FORMATS = {
    "xlsx": Format("Excel workbook", xlsx.CONTENT_TYPE, xlsx.write, xlsx.max_rows),
    "csv": Format("CSV", "text/csv; charset=utf-8", text.write),
    "parquet": Format("Parquet", "application/vnd.apache.parquet", parquet.write),
}
