"""Reading all of an import's files into its stage."""

import hashlib
import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from itertools import islice
from pathlib import Path

from django.db import transaction
from django.utils import timezone

from clinic_app.core.errors import Refusal
from clinic_app.exchange.models import Alias, Import, SeenFile
from clinic_app.exchange.reading.cells import Cells
from clinic_app.exchange.reading.fhir import read_fhir
from clinic_app.exchange.reading.intake import Intake, Origin, later_of
from clinic_app.exchange.reading.layouts import known_names_in
from clinic_app.exchange.reading.manifests import Documents
from clinic_app.exchange.reading.tables import TableReader
from clinic_app.exchange.rows import Row, digest_of, storable
from clinic_app.exchange.stage import Stage
from clinic_app.records.groups import diagnosis_groups
from ml_engine.files import InputError
from ml_engine.files.archives import Found, Unpacker
from ml_engine.files.grids import grids_in

TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".psv", ".xlsx", ".xlsm"}
FHIR_SUFFIXES = {".json", ".ndjson", ".jsonl"}
# A .txt may be a table or a note, so it waits until the manifests have claimed theirs.
PERHAPS_TABLES = {".txt", ".dat", ""}
MAX_LISTED_CODES = 100


def read_into_stage(run: Import, path: Path, on_progress: Callable[[Import], None]) -> None:
    """Starts afresh each time: only a sealed stage is ever loaded from."""
    path.unlink(missing_ok=True)
    run.problems.all().delete()
    SeenFile.objects.filter(run=run).delete()
    with closing(Stage(path)) as stage:
        intake = Intake(run, stage, on_progress)
        try:
            (take_released_rows if run.releases else read_files)(intake)
        finally:
            intake.report()
            run.move(survey=vars(intake.survey))
            shutil.rmtree(run.folder / "unpacked", ignore_errors=True)
        intake.fold_forms()
        intake.fold_deaths()
        recall_aliases(intake)
        steps = stage.seal()
        count_unmapped_codes(intake)
        with transaction.atomic():
            intake.report()
            run.move(survey=vars(intake.survey), rows_done=0, rows_in_all=steps, tally={})


def read_files(intake: Intake) -> None:
    run, survey = intake.run, intake.survey
    unpacker = Unpacker(run.folder / "unpacked")
    try:
        files = [file for path in run.paths for file in unpacker.files_at(run.folder / path)]
    except InputError as error:
        raise Refusal(storable(str(error))) from error
    except OSError as error:
        raise Refusal(f"The files cannot be unpacked: {error.strerror}.") from error
    documents, faults = Documents([file.path for file in files]), []
    for file in sorted(files, key=lambda file: file.path.suffix.lower() not in TABLE_SUFFIXES):
        if file.path.resolve() in documents.used:
            continue
        try:
            if not read_file(intake, file, documents):
                survey.unused[f"Files ending in “{file.path.suffix[:10]}” that no manifest lists"] += 1
        except (InputError, OSError) as error:
            cause = error.cause if isinstance(error, InputError) else f"{error.strerror}."
            intake.reject(storable(file.name), getattr(error, "line", None), cause)
            faults.append(storable(str(InputError(file.name, cause, getattr(error, "line", None)))))
    survey.broken_files = len(faults)
    if faults and not intake.rows_read:
        raise Refusal(faults[0])
    if not survey.questions and not any(file["read_as"] for file in survey.files) and not intake.rows_read:
        names = ", ".join(storable(file.name) for file in files[:3]) or "an empty folder"
        cause = f"No table of records, manifest or FHIR resource was recognised in {names}."
        if not any("signature" in file for file in survey.files):
            raise Refusal(cause)
        survey.questions.append(cause)


def read_file(intake: Intake, file: Found, documents: Documents) -> bool:
    suffix = file.path.suffix.lower()
    if suffix in (".xls", ".ods"):
        raise InputError(file.name, "Save the workbook as xlsx or CSV.")
    if suffix not in TABLE_SUFFIXES | FHIR_SUFFIXES | PERHAPS_TABLES:
        return False
    cells = Cells(intake.survey.remarks, partial=True)
    origin = Origin(storable(file.name), age_of(intake.run, file), cells)
    if suffix in FHIR_SUFFIXES:
        read_fhir(intake, file.path, origin)
        return True
    unsure = suffix in PERHAPS_TABLES
    try:
        grids = grids_in(file.path, known_names_in)
    except InputError:
        if unsure:
            return False
        raise
    if not grids and not unsure:
        raise InputError(file.name, "The file is empty.")
    readers = [TableReader(intake, grid, file.path, origin, documents) for grid in grids]
    for reader in filter(TableReader.is_manifest, readers):
        # A letter is often corrected while its manifest stays the same.
        letters = [p for p in documents.below(file.path.parent) if p.suffix.lower() not in TABLE_SUFFIXES]
        reader.origin = replace(reader.origin, as_of=age_of(intake.run, file, letters))
    return sum(reader.read(only_if_known=unsure) for reader in readers) > 0


def digest_of_file(path: Path) -> str:
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def age_of(run: Import, file: Found, letters: Sequence[Path] = ()) -> str:
    """The file's day and then the import's number, which orders the files of one day."""
    digest = digest_of_file(file.path)
    if readable := [path for path in letters if os.access(path, os.R_OK)]:
        digest = digest_of("".join([digest, *map(digest_of_file, readable)]))
    seen = SeenFile.objects.filter(digest=digest, run__source=run.source, run__state=Import.State.DONE)
    if first := seen.order_by("as_of").first():
        return first.as_of
    # An upload has no date of its own. An extract is taken once its last day is over.
    day = run.complete_to + timedelta(1) if run.complete_to else file.modified
    as_of = f"{min(day, timezone.localdate())}/{run.pk:010}"
    return SeenFile.objects.create(run=run, digest=digest, as_of=as_of).as_of


def take_released_rows(intake: Intake) -> None:
    """A row that was held on several nights comes several times, and its last version stands."""
    assert intake.run.releases
    waiting = intake.run.releases.rows.exclude(run__state=Import.State.UNDONE).order_by("pk")
    for problem in waiting.iterator(100):
        row = Row(**problem.held_row or {})
        earlier = intake.stage.get(row.kind, [row.key]).get(row.key)
        intake.stage.add((later_of(earlier, row) or row) if earlier else row, replace=True)


def recall_aliases(intake: Intake) -> None:
    references = (reference for (reference,) in intake.stage.conditional_references())
    while chunk := {each.partition("?")[2]: each for each in islice(references, 2000)}:
        for alias in Alias.objects.filter(source=intake.run.source, digest__in=chunk):
            intake.stage.name(chunk[alias.digest], alias.key)


def count_unmapped_codes(intake: Intake) -> None:
    groups, survey = diagnosis_groups(intake.run.source.synthetic), intake.survey
    for system, code, description, count in intake.stage.diagnosis_codes():
        if groups.of(system, code) is None:
            survey.unmapped += count
            if len(survey.unmapped_codes) < MAX_LISTED_CODES:
                survey.unmapped_codes.append([system, code, description or "", count])
