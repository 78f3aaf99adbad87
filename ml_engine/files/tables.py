"""The one reader of delimited tables."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, repeat
from pathlib import Path

from ml_engine.files.decoding import InputError, read_lines

DELIMITERS = ",;\t|"
# Reports put a title, a date and blank lines above their table.
LINES_BEFORE_HEADER = 30
# Far above any note's limit, so that a long note is refused by name and not as a broken table.
csv.field_size_limit(1 << 26)


@dataclass(frozen=True, slots=True)
class Header:
    line: int
    delimiter: str
    names: list[str]


def column_name(cell: str) -> str:
    """`Note ID`, `note-id` and `NoteId` are all `note_id`."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell).lower()))


def find_header(path: Path, required: Sequence[str], aliases: Mapping[str, str] = {}) -> Header | None:
    """The first line that names all the required columns, with whichever delimiter makes it do so."""
    for number, line in enumerate(islice(read_lines(path), LINES_BEFORE_HEADER), start=1):
        for delimiter in sorted(DELIMITERS, key=line.count, reverse=True):
            cells = next(csv.reader([line.replace("\0", "")], delimiter=delimiter, skipinitialspace=True), [])
            names = [column_name(cell) for cell in cells]
            for alias, name in aliases.items():
                if alias in names and name not in names:
                    names[names.index(alias)] = name
            if any(names) and set(required) <= set(names):
                return Header(number, delimiter, names)
    return None


def read_rows(
    path: Path | str, required: Sequence[str] = (), aliases: Mapping[str, str] = {}
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row that is not blank, with the line that it starts on. Cells are exactly as given.

    `aliases` maps other names for a column to ours. They count only where ours is absent.
    """
    path = Path(path)
    if (header := find_header(path, required, aliases)) is None:
        raise InputError(path, f"No header row names the columns {', '.join(required)}.")
    if repeated := [name for name in required if header.names.count(name) > 1]:
        raise InputError(path, f"Two columns are named {repeated[0]}.", header.line)
    lines = islice(read_lines(path), header.line - 1, None)
    first = next(lines)
    spaced = first.count(f"{header.delimiter} ") == first.count(header.delimiter) > 0
    rows = csv.reader(chain([first], lines), delimiter=header.delimiter, skipinitialspace=spaced, strict=True)
    line = header.line
    try:
        titles = next(rows)
        line = header.line + rows.line_num
        for cells in rows:
            if any(cell.strip() for cell in cells[len(titles) :]):
                cause = f'It has more cells than the header. Quote text that holds "{header.delimiter}".'
                raise InputError(path, cause, line)
            if any(cell.strip() for cell in cells) and cells != titles:
                if not set(required) <= set(header.names[: len(cells)]):
                    cause = "It has fewer cells than the header. Quote text that has line breaks."
                    raise InputError(path, cause, line)
                yield (
                    line,
                    {
                        name: cell
                        for name, cell in zip(header.names, chain(cells, repeat("")), strict=False)
                        if name
                    },
                )
            line = header.line + rows.line_num
    except csv.Error as error:
        raise InputError(
            path, f"A quotation mark is out of place or never closed ({error}).", line
        ) from error
