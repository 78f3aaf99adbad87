"""Keeping erased patients out of imports, and out of what imports leave behind."""

from collections.abc import Iterable
from itertools import islice

from django.db.models import QuerySet

from clinic_app.exchange.models import Import, Link, Problem, Source
from clinic_app.exchange.rows import Row
from clinic_app.exchange.stage import CHUNK_ROWS, Stage
from clinic_app.records.bulk import among
from clinic_app.records.erased import erasures_of, mark_of, mark_of_number
from clinic_app.records.models import Tombstone

LEFT_OUT = "Rows about erased patients, which were left out"
WITHHELD = "This row is about an erased patient, so nothing of it is kept."


def mark_of_id(source_id: int, kind: str, key: str) -> str:
    return mark_of("id", source_id, kind, key)


def linked_among(source: Source, keys: Iterable[str]) -> set[str]:
    links = Link.objects.filter(among("key", keys), source_id=source.pk, kind="patients")
    return set(links.values_list("key", flat=True))


def without_erased(run: Import, stage: Stage, rows: list[Row]) -> list[Row]:
    """A row is known by its own id, its visit's, its patient's, or the record number of a new patient."""
    if not Tombstone.objects.exists():
        return rows
    source, visits = run.source, stage.get("visits", {row.visit for row in rows if row.visit})
    owners = [row.patient or (visits[row.visit].patient if row.visit in visits else "") for row in rows]
    living, staged = linked_among(source, owners), stage.get("patients", owners)

    def marks_of(row: Row, owner: str) -> list[str]:
        if owner in living:
            return []
        if not owner:
            return [
                mark_of_id(source.pk, row.kind, row.key),
                mark_of_id(source.pk, "visits", row.visit or ""),
            ]
        number = (staged[owner].values.get("number") if owner in staged else None) or owner
        return [mark_of_id(source.pk, "patients", owner), mark_of_number(number, synthetic=source.synthetic)]

    marks = [marks_of(row, owner) for row, owner in zip(rows, owners, strict=True)]
    erasures = erasures_of(mark for each in marks for mark in each)
    kept, new_ids = [], []
    for row, its_marks in zip(rows, marks, strict=True):
        if not (erasure := next((erasures[mark] for mark in its_marks if mark in erasures), None)):
            kept.append(row)
        elif row.kind in ("patients", "visits"):
            # A later file may name only this id.
            new_ids.append(Tombstone(erasure_id=erasure, digest=mark_of_id(source.pk, row.kind, row.key)))
    Tombstone.objects.bulk_create(new_ids, ignore_conflicts=True)
    return kept


def withhold_erased(problems: QuerySet[Problem], source: Source) -> int:
    """Empties the rejected rows that are about an erased patient, and says how many."""
    if not Tombstone.objects.exists():
        return 0
    listed = problems.exclude(cells={}).order_by("pk").values_list("pk", "cells").iterator(CHUNK_ROWS)
    found: list[int] = []
    while chunk := {pk: ids_in(cells) for pk, cells in islice(listed, CHUNK_ROWS)}:
        keys = {key for ids in chunk.values() for _, key in ids}
        living = linked_among(source, keys)
        marks = {pk: marks_among(source, ids, living) for pk, ids in chunk.items()}
        erasures = erasures_of(mark for each in marks.values() for mark in each)
        found += [pk for pk, each in marks.items() if not each.isdisjoint(erasures)]
    rows = Problem.objects.filter(among("pk", found))
    return rows.update(file="", line=None, cause=WITHHELD, cells={}, hold=None, held_row=None)


def ids_in(cells: dict[str, str]) -> list[tuple[str, str]]:
    """By kind. In a row whose columns did not line up, any cell may be the patient's id."""
    if "row" in cells:
        return [("patients", cell.strip()) for cell in cells["row"].split(" | ")]
    if patient := [("patients", cells[name].strip()) for name in ("patient_id", "number") if name in cells]:
        return patient
    return (
        [("visits", cells["visit_id"].strip())] if "visit_id" in cells else [("notes", cells.get("id", ""))]
    )


def marks_among(source: Source, ids: list[tuple[str, str]], living: set[str]) -> set[str]:
    ids = [(kind, key.removeprefix("urn:uuid:")) for kind, key in ids]
    numbers = {key for kind, key in ids if kind == "patients"} - living
    return {mark_of_id(source.pk, kind, key) for kind, key in ids} | {
        mark_of_number(number, synthetic=source.synthetic) for number in numbers
    }
