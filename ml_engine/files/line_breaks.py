"""Rows whose text holds line breaks but no quotation marks, as database clients write them."""

from collections.abc import Iterator
from dataclasses import dataclass

from ml_engine.files.decoding import InputError
from ml_engine.files.grids import Grid, Record, Rows

MAX_LINES = 100_000


@dataclass(frozen=True)
class Rejoiner:
    """Gives such a row whole where its lines can be read in one way only, and otherwise an error."""

    grid: Grid
    text_at: int
    ids_at: list[int]
    date_at: int | None = None

    def rows(self) -> Rows:
        for first, *rest in self.groups():
            ends_page = any(record.cells == self.grid.titles for record in rest)
            while rest and not self.grid.holds_data(rest[-1]):
                rest.pop()
            if rest and self.may_go_on(first, rest[-1]):
                yield first.line, self.joined(first, rest, ends_page=ends_page)
            else:
                yield from ((each.line, each.cells) for each in [first, *rest] if self.grid.holds_data(each))

    def groups(self) -> Iterator[list[Record]]:
        """Each row with the lines after it that start no row. The file ends as a page does, on its header."""
        group: list[Record] = []
        for record in self.grid.records():
            if group and len(group) < MAX_LINES and not self.starts_row(record, group):
                group.append(record)
            elif self.grid.holds_data(record):
                if group:
                    yield group
                group = [record]
        if group:
            yield [*group, Record(0, self.grid.titles)]

    def cells_of(self, record: Record) -> list[str]:
        return record.cells if isinstance(record.cells, list) else record.written.split(self.grid.delimiter)

    def starts_row(self, record: Record, group: list[Record]) -> bool:
        cells, width = self.cells_of(record), len(self.grid.titles)
        if not self.grid.holds_data(record):
            return False
        if self.text_at == 0:
            return len(self.cells_of(next(filter(self.grid.holds_data, reversed(group))))) > 1
        if len(cells) < 2:
            return False
        signs, usual = self.signs_of_row(cells), self.signs_of_row(self.cells_of(group[0]))
        if signs < usual and self.is_spaced(record) and not self.is_spaced(group[0]):
            return False
        if len(cells) >= width:
            # Where ids hold no digit, the number of cells is all that there is to go by.
            return bool(signs or "" in cells or not usual)
        return self.signs_of_row(cells[: self.text_at]) >= (1 if len(cells) > self.text_at else 2)

    def is_spaced(self, record: Record) -> bool:
        """Prose has a space after its commas."""
        return record.written.partition(self.grid.delimiter)[2].startswith(" ")

    def signs_of_row(self, cells: list[str]) -> int:
        """How many of the id and date cells look the part."""
        marks = [cells[at] for at in self.ids_at if at < len(cells) and len(cells[at].split()) == 1]
        if self.date_at is not None and self.date_at < len(cells):
            marks.append(cells[self.date_at])
        return sum(any(map(str.isdigit, mark)) for mark in marks)

    def may_go_on(self, first: Record, last: Record) -> bool:
        if isinstance(first.cells, InputError) or len(first.cells) <= self.text_at:
            return False
        if '"{}"'.format(first.cells[self.text_at].replace('"', '""')) in first.written:
            return False
        width = len(self.grid.titles)
        return len(first.cells) < width or len(self.cells_of(last)) >= width - self.text_at

    def joined(self, first: Record, rest: list[Record], *, ends_page: bool) -> list[str] | InputError:
        delimiter, following = self.grid.delimiter, len(self.grid.titles) - self.text_at - 1
        cells, lines = self.cells_of(first), [record.written for record in rest]
        last_words, *others = lines[-1].split(delimiter)
        lines[-1] = last_words
        tail = self.cells_of(rest[-1])[1:]
        fits = len(cells) == self.text_at + 1 and len(others) == len(tail) == following
        # What stands apart at the foot of a page may be the report's own, and so may what precedes a row.
        is_apart = self.text_at == 0 or (ends_page and not following and not all(map(str.strip, lines)))
        if fits and not is_apart and not any(delimiter in line for line in lines):
            return [*cells[:-1], f"{cells[-1]}\n{''.join(lines)}".rstrip("\r\n"), *tail]
        cause = (
            f"The text seems to run on to line {rest[-1].line}. Put quotes round text that has line breaks."
        )
        return InputError("", cause, first.line)
