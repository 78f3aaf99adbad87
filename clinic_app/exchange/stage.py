"""An import's rows, on disk between reading and loading.

It keeps memory flat, lets files and references come in any order, and is what a new worker resumes from.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from clinic_app.exchange.rows import Row
from clinic_app.exchange.schema import KINDS

CHUNK_ROWS = 2000
CHUNK_CHARACTERS = 8_000_000
# "care" is not read from files: it is a row for each patient met, to settle their time with teams.
STEPS = [*KINDS[:2], "care", *KINDS[2:]]

SCHEMA = """
CREATE TABLE IF NOT EXISTS rows (kind, key, patient, visit, day, file, line, as_of, fields, lookups, text);
CREATE UNIQUE INDEX IF NOT EXISTS row_by_key ON rows (kind, key);
CREATE TABLE IF NOT EXISTS names (reference PRIMARY KEY, name, lasting);
CREATE TABLE IF NOT EXISTS queue (row);
CREATE TABLE IF NOT EXISTS refused (kind, key, held, PRIMARY KEY (kind, key));
"""
ROW = "kind, key, patient, visit, fields, file, line, as_of, lookups, text"
IN_LIST = "IN (SELECT value FROM json_each(?))"


class Stage:
    def __init__(self, path: Path) -> None:
        self.db = sqlite3.connect(path)
        self.db.executescript(SCHEMA)

    def close(self) -> None:
        self.db.close()

    def add(self, row: Row, *, replace: bool = False) -> bool:
        """False if the id is taken."""
        fields = dict(row.values)
        text, day = fields.pop("text", None), fields.get("date") or fields.get("start")
        lookups = json.dumps(row.lookups) if row.lookups else None
        place = (row.kind, row.key, row.patient, row.visit, day, row.file, row.line, row.as_of)
        statement = f"INSERT OR {'REPLACE' if replace else 'IGNORE'} INTO rows VALUES (?,?,?,?,?,?,?,?,?,?,?)"
        return bool(self.db.execute(statement, (*place, json.dumps(fields), lookups, text)).rowcount)

    def name(self, reference: str, name: str, *, lasting: bool = False) -> None:
        """A reference that is given two meanings has none."""
        self.db.execute(
            "INSERT INTO names VALUES (?, ?, ?)"
            " ON CONFLICT DO UPDATE SET name = NULL WHERE name != excluded.name",
            (reference, name, lasting),
        )

    def lasting_names(self) -> sqlite3.Cursor:
        return self.db.execute("SELECT reference, name FROM names WHERE lasting AND name IS NOT NULL")

    def conditional_references(self) -> sqlite3.Cursor:
        return self.db.execute(
            "SELECT patient FROM rows WHERE patient LIKE 'Patient?%'"
            " UNION SELECT visit FROM rows WHERE visit LIKE 'Encounter?%' ORDER BY 1"
        )

    def get(self, kind: str, keys: Iterable[str]) -> dict[str, Row]:
        found = self.db.execute(
            f"SELECT {ROW} FROM rows WHERE kind = ? AND key {IN_LIST}", (kind, json.dumps(list(keys)))
        )
        return {stored[1]: row_from(stored) for stored in found}

    def take_out(self, kind: str) -> Iterator[Row]:
        """The rows of a kind that is folded into another, with each visit's rows together."""
        self.db.execute("CREATE TEMP TABLE taken AS SELECT * FROM rows WHERE kind = ? ORDER BY rowid", [kind])
        self.db.execute("DELETE FROM rows WHERE kind = ?", [kind])
        yield from map(row_from, self.db.execute(f"SELECT {ROW} FROM taken ORDER BY visit, patient, rowid"))
        self.db.execute("DROP TABLE taken")

    def seal(self) -> int:
        """Resolves references and fixes the order of loading. Returns the number of steps."""
        for column in ("patient", "visit"):
            # Servers usually keep a uuid as the id, so one that is not named here may be an earlier import's.
            named = f"(SELECT name FROM names WHERE reference = {column})"
            self.db.execute(
                f"UPDATE rows SET {column} = coalesce({named}, replace({column}, 'urn:uuid:', ''))"
                f" WHERE {column} GLOB 'urn:*' OR {column} GLOB '*[?]*'"
            )
        self.db.execute("CREATE INDEX row_by_patient ON rows (kind, patient, day)")
        self.db.execute(
            "INSERT INTO rows (kind, key, patient, file, line, as_of, fields)"
            " SELECT 'care', patient, patient, '', 0, '',"
            " json_object('earliest', min(day) FILTER (WHERE kind != 'periods'))"
            " FROM rows WHERE patient != '' GROUP BY patient"
        )
        for kind in STEPS:
            # By patient, so that a transaction locks few of them and writes to few pages of each index.
            self.db.execute(
                "INSERT INTO queue SELECT rowid FROM rows WHERE kind = ? ORDER BY patient, day, rowid", [kind]
            )
        self.db.commit()
        return self.db.execute("SELECT count(*) FROM queue").fetchone()[0]

    def chunk_after(self, done: int) -> list[Row]:
        """The next rows to load, all of one kind."""
        rows: list[Row] = []
        size = 0
        for stored in self.db.execute(
            f"SELECT {ROW} FROM queue JOIN rows ON rows.rowid = row WHERE queue.rowid > ?"
            " ORDER BY queue.rowid LIMIT ?",
            (done, CHUNK_ROWS),
        ):
            if rows and (stored[0] != rows[0].kind or size > CHUNK_CHARACTERS):
                break
            rows.append(row := row_from(stored))
            for field, reference in row.lookups.items():
                named = self.db.execute("SELECT name FROM names WHERE reference = ?", [reference]).fetchone()
                if named and named[0]:
                    row.values[field] = named[0]
            row.lookups = {}
            size += len(row.values.get("text", ""))
        return rows

    def patients_with(self, kind: str, patients: Iterable[str]) -> set[str]:
        statement = f"SELECT patient FROM rows WHERE kind = ? AND patient {IN_LIST}"
        return {each for (each,) in self.db.execute(statement, (kind, json.dumps(list(patients))))}

    def mark_refused(self, rows: list[Row], refused: dict[str, bool]) -> None:
        """Records which of these rows were refused, and for each whether it is held."""
        kind, keys = rows[0].kind, json.dumps([row.key for row in rows])
        with self.db:
            self.db.execute(f"DELETE FROM refused WHERE kind = ? AND key {IN_LIST}", (kind, keys))
            self.db.executemany("INSERT INTO refused VALUES (?, ?, ?)", [(kind, *e) for e in refused.items()])

    def refused(self, kind: str, keys: Iterable[str]) -> dict[str, bool]:
        statement = f"SELECT key, held FROM refused WHERE kind = ? AND key {IN_LIST}"
        return dict(self.db.execute(statement, (kind, json.dumps(list(keys)))))

    def diagnosis_codes(self) -> sqlite3.Cursor:
        """Each system and code with a description and its count, the commonest first."""
        system, code, words = (f"json_extract(fields, '$.{n}')" for n in ("system", "code", "description"))
        return self.db.execute(
            f"SELECT {system}, {code}, max({words}), count(*) FROM rows"
            f" WHERE kind = 'diagnoses' AND {code} != '' GROUP BY 1, 2 ORDER BY 4 DESC, 1, 2"
        )


def row_from(stored: tuple[Any, ...]) -> Row:
    kind, key, patient, visit, fields, file, line, as_of, lookups, text = stored
    values = json.loads(fields)
    if text is not None:
        values["text"] = text
    return Row(kind, key, patient, visit, values, file, line, as_of, json.loads(lookups) if lookups else {})
