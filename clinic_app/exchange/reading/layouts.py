"""Which table a header belongs to, and which of its columns is which."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from clinic_app.exchange.reading.cells import squeezed
from clinic_app.exchange.rows import digest_of
from clinic_app.exchange.schema import PLAIN_TABLES, TABLES, Table

PEOPLE = TABLES["patients"]
KNOWN_NAMES = {
    squeezed(name)
    for table in PLAIN_TABLES
    for column in table.columns.values()
    for name in [column.name, *column.also]
}
IN_ANY_TABLE = {"patient_id", "full_name", "recorded_at", "updated_at", "keyworker"}
IN_A_LIST_OF_STATUSES = {"patient_id", "visit_id", "status", "retracted", "recorded_at", "updated_at"}


@dataclass(frozen=True)
class Match:
    table: Table
    titles: dict[str, str]  # Our name for a column, and its title in the file.
    only_statuses: bool = False  # A list of ids to retract, which needs no other column.

    @property
    def missing(self) -> list[str]:
        return [] if self.only_statuses else [name for name in self.table.required if name not in self.titles]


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
    if {"given_name", "family_name"} <= found.keys():
        found.pop("full_name", None)
    # Any other column may mean that the status is another thing's, and a bare "id" could be any table's.
    only_statuses = (
        table.key in found
        and not found.keys().isdisjoint({"status", "retracted"})
        and found.keys() <= {table.key, *IN_A_LIST_OF_STATUSES}
        and free.keys() <= {"", "reason"}
        and (named or squeezed(found[table.key]) != "id")
        and table.name == table.kind
    )
    return Match(table, found, only_statuses)


def recognised(titles: list[str], file_name: str) -> Match | None:
    """The table that the columns fit best. Failing any, the one that the name suggests, with gaps."""
    words = set(re.findall("[a-z]+", file_name.lower()))
    named = [table for table in PLAIN_TABLES if words.intersection(table.file_names)]
    matches = [matched(table, titles, named=table in named) for table in PLAIN_TABLES]
    fitting = [each for each in matches if not each.missing and each.table is not PEOPLE]
    # Nearly every table has a patient id, and many repeat the name, so patients are the last resort.
    people = matched(PEOPLE, titles, named=True)
    describes_people = bool(people.titles.keys() - IN_ANY_TABLE)
    if not describes_people:
        people = matched(PEOPLE, titles, named=PEOPLE in named)  # A bare "name" may be a drug's or a test's.
    if named == [PEOPLE] and describes_people:
        return people
    if fitting:
        return max(fitting, key=lambda each: (each.table in named, len(each.titles)))
    if likely := [
        each for each in matches if each.table is not PEOPLE and (each.table in named or has_own_id(each))
    ]:
        return min(likely, key=lambda each: len(each.missing))
    is_bare_list = len(people.titles) == len([title for title in titles if title])
    return people if named or (not people.missing and (describes_people or is_bare_list)) else None


def has_own_id(match: Match) -> bool:
    """A note_id column says that the rows are notes. A visit_id or a bare id could be in any table."""
    key = match.table.key
    return key in match.titles and key != "visit_id" and squeezed(match.titles[key]) == squeezed(key)
