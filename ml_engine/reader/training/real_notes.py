"""Real sentences to train on. The project holds only their labels, by note id and offset."""

import csv
import hashlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from ml_engine.files.notes import NoteText, read_notes
from ml_engine.reader.training.examples import CORPUS, Example, Part
from ml_engine.text import split_sentences

TRAINING_LABELS = CORPUS / "mtsamples"


class Span(NamedTuple):
    start: int
    end: int
    label: str


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def labelled_notes(path: Path, folder: Path) -> Iterator[tuple[NoteText, list[Span]]]:
    """Only the very texts that were labelled are given: in any other, silence would not mean "no finding"."""
    labelled = {row["note_id"]: row["sha256"] for row in rows_in(folder / "notes.csv")}
    spans = defaultdict(list)
    for row in rows_in(folder / "labels.csv"):
        spans[row["note_id"]].append(Span(int(row["start"]), int(row["end"]), row["label"]))
    for note in read_notes(path):
        if labelled.get(note.id) == fingerprint(note.text):
            yield note, spans[note.id]


def read_real_notes(path: Path) -> Iterator[Example]:
    for note, spans in labelled_notes(path, TRAINING_LABELS):
        yield from examples_in(note.text, spans)


def examples_in(text: str, spans: list[Span]) -> Iterator[Example]:
    for sentence in split_sentences(text):
        inside = [span for span in spans if span.start < sentence.end and sentence.start < span.end]
        edges = {edge for span in inside for edge in span[:2] if sentence.start < edge < sentence.end}
        parts = (
            Part(text[start:end], frozenset(span.label for span in inside if span.start <= start < span.end))
            for start, end in pairwise([sentence.start, *sorted(edges), sentence.end])
        )
        yield Example(sentence.heading, tuple(parts))


def rows_in(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))
