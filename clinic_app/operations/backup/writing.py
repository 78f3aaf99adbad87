"""Making a backup: a zip of manifest.json, tables/*.jsonl, files/ and home/."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.apps import apps
from django.conf import settings
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.errors import Refusal
from clinic_app.jobs.presence import CARDS
from clinic_app.operations.backup.database import is_migrated, last_id, snapshot
from clinic_app.operations.backup.rows import Row, Table, tables_of

FORMAT = 1
MANIFEST = "manifest.json"
SECRET_KEY = "home/secret_key"
# The rest of the data folder is the database, the broker and copies that are made again.
HOME_FILES = ("demo_password", "crisis_contacts.txt")


def back_up(target: Path) -> dict[str, Any]:
    """Returns the manifest. The target appears only once it is whole."""
    if target.exists():
        raise Refusal(f"{target} exists already, and a backup overwrites nothing.")
    if target.resolve().is_relative_to(settings.MEDIA_ROOT):
        raise Refusal(f"A backup cannot be kept in {settings.MEDIA_ROOT}, which it copies.")
    if not is_migrated():
        raise Refusal("The database is not this version's. Back up before an upgrade, or after `prepare`.")
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".mindchart-") as folder:
            audit.record(None, Event.BACKED_UP)
            with (draft := Path(folder, target.name)).open("wb") as file:
                manifest = write_archive(file)
                file.flush()
                os.fsync(file.fileno())
            draft.rename(target)
    except OSError as error:
        raise Refusal(f"No backup was made: {error.filename or target}: {error.strerror}.") from error
    return manifest


def write_archive(file: IO[bytes]) -> dict[str, Any]:
    with new_archive(file) as archive:
        manifest = write_tables(archive)
        # After the rows: a file is stored before the row that names it, so none is missed.
        manifest["files"] = dict(write_files(archive))
        write_home(archive)
        archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
    return manifest


def new_archive(file: IO[bytes]) -> ZipFile:
    return ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False)


def write_tables(archive: ZipFile) -> dict[str, Any]:
    with snapshot():
        return {
            "format": FORMAT,
            "made_at": timezone.now().isoformat(),
            "migrations": sorted(MigrationRecorder(connection).applied_migrations()),
            "tables": {table.name: write_table(archive, table) for table in tables_of(apps)},
        }


def write_table(archive: ZipFile, table: Table) -> dict[str, Any]:
    def written(file: IO[bytes]) -> Iterator[Row]:
        for row in table.read():
            file.write(f"{json.dumps(row, separators=(',', ':'))}\n".encode())
            yield row

    with archive.open(f"tables/{table.name}.jsonl", "w", force_zip64=True) as file:
        return table.tally(written(file)) | {"last_id": last_id(table)}


def write_files(archive: ZipFile) -> Iterator[tuple[str, float]]:
    """Yields each file's name and time. An upload's time says how recent its extract is."""
    root = Path(settings.MEDIA_ROOT)

    def stop_unless_gone(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    for folder, _, names in os.walk(root, onerror=stop_unless_gone, followlinks=True):
        for path in (Path(folder, name) for name in names if Path(folder) != root / CARDS):
            with suppress(FileNotFoundError):  # An import has finished meanwhile.
                name, changed_at = path.relative_to(root).as_posix(), path.stat().st_mtime
                archive.write(path, f"files/{name}")
                yield name, changed_at


def write_home(archive: ZipFile) -> None:
    archive.writestr(SECRET_KEY, settings.SECRET_KEY)
    for name in HOME_FILES:
        if (settings.HOME / name).exists():
            archive.write(settings.HOME / name, f"home/{name}")


def summary_of(manifest: dict[str, Any]) -> dict[str, Any]:
    tables = manifest["tables"].values()
    counts = {"tables": len(tables), "rows": sum(table["rows"] for table in tables)}
    return {"made_at": manifest["made_at"], **counts, "files": len(manifest.get("files", ()))}
