"""Which table a header belongs to, and which of its columns is which."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from clinic_app.exchange.reading.cells import squeezed
from clinic_app.exchange.rows import digest_of
from clinic_app.exchange.schema import PLAIN_TABLES, Table

KNOWN_NAMES = {
    squeezed(name)
    for table in PLAIN_TABLES
    for column in table.columns.values()
    for name in [column.name, *column.also]
}


@dataclass(frozen=True)
class Match:
    table: Table
    titles: dict[str, str]  # Our name for a column, and its title in the file.

    @property
    def missing(self) -> list[str]:
        return [name for name in self.table.required if name not in self.titles]


def known_names_in(titles: list[str]) -> int:
    return len(KNOWN_NAMES.intersection(map(squeezed, titles)))


def signature_of(titles: Iterable[str]) -> str:
    return digest_of("|".join(sorted(filter(None, map(squeezed, titles)))))


def matched(table: Table, titles: list[str], *, named: bool) -> Match:
    free = {squeezed(title): title for title in titles}
    found = {}
    columns = [column for column in table.columns.values() if not column.unnamed]
    for exact in (True, False):
        for column in columns:
            names = [column.name] if exact else [*column.also, *(column.if_named if named else [])]
            name = next((name for name in map(squeezed, names) if name in free), None)
            if name and column.name not in found:
                found[column.name] = free.pop(name)
    return Match(table, found)


def recognised(titles: list[str], file_name: str) -> Match | None:
    """The table that the columns fit best. Failing any, the one that the name suggests, with gaps."""
    words = set(re.findall("[a-z]+", file_name.lower()))
    named = [table for table in PLAIN_TABLES if words.intersection(table.file_names)]
    matches = [matched(table, titles, named=table in named) for table in PLAIN_TABLES]
    # One that has its own id but no other demand, as patients do, would otherwise fit any table.
    fitting = [each for each in matches if not each.missing and is_telling(each, titles, named)]
    if fitting:
        return max(
            fitting,
            key=lambda each: (each.table.kind != "patients" and each.table in named, len(each.titles)),
        )
    likely = [each for each in matches if each.table in named or has_own_id(each)]
    return min(likely, key=lambda each: len(each.missing) + (each.table.kind == "patients"), default=None)


def is_telling(match: Match, titles: list[str], named: list[Table]) -> bool:
    if match.table.kind != "patients":
        return True
    describes_people = match.titles.keys() - {"patient_id", "recorded_at", "updated_at"}
    is_bare_list = len(match.titles) == len([title for title in titles if title.strip()])
    if named and match.table not in named:
        return False
    return bool(describes_people) or is_bare_list or named == [match.table]


def has_own_id(match: Match) -> bool:
    key = match.table.key or ""
    return (
        key not in ("patient_id", "visit_id") and squeezed(match.titles.get(key, "")) == squeezed(key) != ""
    )
