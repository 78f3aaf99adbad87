"""Notes from .jsonl, .csv, .tsv and .txt files, one at a time."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ml_engine.files.decoding import InputError, read_lines
from ml_engine.files.tables import column_name, find_header, read_rows
from ml_engine.reader.forms import form_text

NOTE_COLUMNS, NOTE_ALIASES = ("id", "text"), {"note_id": "id", "note_text": "text", "note": "text"}
FORM_COLUMNS, FORM_ALIASES = ("visit_id", "category", "sign"), {"id": "visit_id"}


@dataclass(frozen=True, slots=True)
class NoteText:
    id: str
    text: str
    is_form: bool = False


Entries = Iterator[NoteText | InputError]


def read_notes(path: Path | str) -> Iterator[NoteText]:
    """Stops at the first fault."""
    for entry in read_entries(path):
        if isinstance(entry, InputError):
            raise entry
        yield entry


def read_entries(path: Path | str) -> Entries:
    """Gives a faulty line's error in its place and goes on. A fault in the file as a whole is raised."""
    path = Path(path)
    if (read := READERS.get(path.suffix.lower())) is None:
        raise InputError(path, f"Expected a file ending in {', '.join(READERS)}.")
    return read(path)


def from_text(path: Path) -> Entries:
    yield NoteText(path.stem, "".join(read_lines(path)))


def from_json_lines(path: Path) -> Entries:
    for number, line in enumerate(read_lines(path), start=1):
        if not line.strip():
            continue
        try:
            record = json.loads(line, strict=False)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            yield InputError(path, "Expected one whole JSON object on the line.", number)
            continue
        fields = {column_name(key): value for key, value in record.items()}
        fields = {name: fields[alias] for alias, name in NOTE_ALIASES.items() if alias in fields} | fields
        yield note_from(fields.get("id"), fields.get("text"), path, number)


def from_table(path: Path) -> Entries:
    is_notes = find_header(path, NOTE_COLUMNS, NOTE_ALIASES)
    if not is_notes and find_header(path, FORM_COLUMNS, FORM_ALIASES):
        yield from from_form_rows(path)
        return
    for number, row in read_rows(path, NOTE_COLUMNS, NOTE_ALIASES):
        yield note_from(row["id"], row["text"], path, number)


def from_form_rows(path: Path) -> Entries:
    """A visit's rows may lie anywhere in the table, so the signs are gathered before any is given."""
    visits = defaultdict(list)
    for number, row in read_rows(path, FORM_COLUMNS, FORM_ALIASES):
        if visit := row["visit_id"].strip():
            visits[visit].append((row["category"], row["sign"]))
        else:
            yield InputError(path, "The row has no visit_id.", number)
    for visit, signs in visits.items():
        yield NoteText(visit, form_text(signs), is_form=True)


def note_from(note_id: object, text: object, path: Path, line: int) -> NoteText | InputError:
    if not isinstance(note_id, str | int) or not str(note_id).strip():
        return InputError(path, "The note has no id.", line)
    if not isinstance(text, str):
        return InputError(path, "The note has no text.", line)
    return NoteText(str(note_id).strip(), text)


READERS: dict[str, Callable[[Path], Entries]] = {
    ".jsonl": from_json_lines,
    ".ndjson": from_json_lines,
    ".csv": from_table,
    ".tsv": from_table,
    ".txt": from_text,
}
