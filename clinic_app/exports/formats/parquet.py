"""Parquet. Polars cannot append to a file, so the rows are written in parts and then joined."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice
from tempfile import TemporaryFile
from typing import IO

from django.conf import settings

from clinic_app.exports.tables.table import Row, Sheet, Type

CELLS_A_PART = 2_000_000
PIECE_BYTES = 256 * 1024


def write(table: Sheet, batches: Iterable[list[Row]]) -> Iterator[bytes]:
    # Imported here, so that a web process pays for it only if someone asks for Parquet.
    import polars as pl

    types = {
        Type.TEXT: pl.String,
        Type.ID: pl.Int64,
        Type.FLAG: pl.Int8,
        Type.INTEGER: pl.Int32,
        Type.DECIMAL: pl.Float64,
        Type.DATE: pl.Date,
    }
    schema = {column.name: types[column.type] for column in table.columns}
    rows, rows_a_part = chain.from_iterable(batches), CELLS_A_PART // len(schema)
    with ExitStack() as files:

        def spooled() -> IO[bytes]:
            # It has no name, so not even a killed process leaves records on the disk.
            return files.enter_context(TemporaryFile(dir=settings.HOME))

        parts = [pl.LazyFrame(schema=schema)]
        while part := list(islice(rows, rows_a_part)):
            pl.DataFrame(part, schema=schema, orient="row").write_parquet(file := spooled())
            file.seek(0)
            parts.append(pl.scan_parquet(file))
        pl.concat(parts).sink_parquet(whole := spooled(), row_group_size=rows_a_part)
        whole.seek(0)
        while piece := whole.read(PIECE_BYTES):
            yield piece
