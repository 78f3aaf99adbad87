"""Read files of notes, on as many cores as asked, in constant memory."""

import multiprocessing
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

from ml_engine.files import InputError
from ml_engine.files.notes import NoteText, read_entries
from ml_engine.reader.reader import Reader
from ml_engine.text import problem_with
from ml_engine.text.language import is_foreign

# Larger batches find more sentences of one length to run together; smaller ones share out better.
CHARACTERS_PER_BATCH = 150_000
NOTES_PER_BATCH = 500

Result = dict[str, Any]


def analyze_files(paths: Iterable[Path | str], threads: int = 1) -> Iterator[Result]:
    """One object for each note, in order.

    A note or line that cannot be read gives `{"id": ..., "error": ...}`, with no id where there is none,
    and the rest go on. A file that cannot be read raises InputError once all before it has been given.
    """
    unreadable: list[InputError] = []
    batches = in_batches(entries_until_unreadable(paths, unreadable.append))
    for results in map(analyze_batch, batches) if threads == 1 else in_processes(batches, threads):
        yield from results
    if unreadable:
        raise unreadable[0]


def entries_until_unreadable(
    paths: Iterable[Path | str], report: Callable[[InputError], None]
) -> Iterator[NoteText | Result]:
    try:
        for path in paths:
            for entry in read_entries(path):
                if isinstance(entry, InputError):
                    yield {"id": None, "error": str(entry)}
                elif problem := problem_with(entry.text):
                    yield {"id": entry.id, "error": f"{path}, note {entry.id}: {problem}"}
                elif not entry.is_form and is_foreign(entry.text):
                    yield {"id": entry.id, "error": f"{path}, note {entry.id}: The note is not in English."}
                else:
                    yield entry
    except InputError as error:
        report(error)


def in_batches(entries: Iterable[NoteText | Result]) -> Iterator[list[NoteText | Result]]:
    batch, size = [], 0
    for entry in entries:
        batch.append(entry)
        size += len(entry.text) if isinstance(entry, NoteText) else 0
        if size >= CHARACTERS_PER_BATCH or len(batch) >= NOTES_PER_BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def in_processes(batches: Iterable[list[NoteText | Result]], count: int) -> Iterator[list[Result]]:
    """Processes, since much of the reader is Python. Each has one batch in hand and one waiting."""
    with ProcessPoolExecutor(count, multiprocessing.get_context("spawn")) as pool:
        pending: deque[Future[list[Result]]] = deque()
        for batch in batches:
            pending.append(pool.submit(analyze_batch, batch))
            if len(pending) >= 2 * count:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


@cache
def process_reader() -> Reader:
    return Reader()


def analyze_batch(batch: list[NoteText | Result]) -> list[Result]:
    results = iter(analyze_notes(process_reader(), [entry for entry in batch if isinstance(entry, NoteText)]))
    return [next(results) if isinstance(entry, NoteText) else entry for entry in batch]


def analyze_notes(reader: Reader, notes: list[NoteText]) -> list[Result]:
    try:
        forms = iter(reader.read_forms([note.text for note in notes if note.is_form]))
        others = iter(reader.read([note.text for note in notes if not note.is_form]))
    except Exception as error:
        if len(notes) > 1:
            return [result for note in notes for result in analyze_notes(reader, [note])]
        # The error's own words might quote the note.
        return [
            {"id": notes[0].id, "error": f"Note {notes[0].id}: The reader failed ({type(error).__name__})."}
        ]
    return [{"id": note.id, **next(forms if note.is_form else others).as_json()} for note in notes]
