"""Filling an empty database from a backup. Either every row arrives, and is checked, or none does."""

import json
import os
import shutil
import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.core.management import call_command
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from clinic_app.accounts.models import User
from clinic_app.audit import log as audit
from clinic_app.audit.models import AuditEntry, Event
from clinic_app.audit.seals import anchor_file
from clinic_app.core.errors import Refusal
from clinic_app.operations.backup.database import count_on_from
from clinic_app.operations.backup.rows import Table, tables_of
from clinic_app.operations.backup.writing import FORMAT, HOME_FILES, MANIFEST, SECRET_KEY
from clinic_app.records.models import Patient


def restore(source: Path) -> dict[str, Any]:
    """Returns the manifest. A backup by an earlier version is brought up to date."""
    try:
        with ZipFile(source) as archive:
            manifest, key = json.loads(archive.read(MANIFEST)), archive.read(SECRET_KEY).decode()
            if manifest["format"] != FORMAT:
                raise Refusal("This backup was made by a later version of MindChart.")
            if os.environ.get("MINDCHART_SECRET_KEY", "") not in ("", key):
                raise Refusal(
                    "The backup's authenticators and audit log need its own MINDCHART_SECRET_KEY."
                    f" This prints it: unzip -p {source} {SECRET_KEY}"
                )
            tables = prepare_schema(manifest)
            with transaction.atomic():
                load_tables(archive, manifest, tables)
                load_files(archive, manifest["files"])
                load_home(archive)
    except (BadZipFile, zlib.error, EOFError, KeyError, json.JSONDecodeError, UnicodeDecodeError) as error:
        raise Refusal(f"{source} is not a backup, or is damaged. Nothing was restored.") from error
    except OSError as error:
        raise Refusal(f"Nothing was restored: {error.filename or source}: {error.strerror}.") from error
    settings.SECRET_KEY = key
    call_command("migrate", verbosity=0, skip_checks=True)
    finish(made_at=manifest["made_at"])
    return manifest


def prepare_schema(manifest: dict[str, Any]) -> list[Table]:
    """Migrates the empty database as far as the backup's had been, and returns the tables as they were."""
    present = connection.introspection.table_names()
    if any(each._meta.db_table in present and each.objects.exists() for each in (User, Patient, AuditEntry)):
        raise Refusal("The database holds a clinic already. Nothing is overwritten: use an empty one.")
    executor = MigrationExecutor(connection)
    wanted = [(app, name) for app, name in manifest["migrations"]]
    if set(wanted) - executor.loader.graph.nodes.keys():
        raise Refusal("This backup was made by a later version of MindChart.")
    if executor.loader.applied_migrations.keys() - set(wanted):
        raise Refusal("This backup was made by an earlier version, and needs a database with no tables.")
    # Only the last ones: to the executor, a target that is behind another means going backwards.
    nodes = executor.loader.graph.node_map
    executor.migrate(
        [each for each in wanted if not any(child.key in wanted for child in nodes[each].children)]
    )
    return tables_of(executor.loader.project_state(wanted).apps)


def load_tables(archive: ZipFile, manifest: dict[str, Any], tables: list[Table]) -> None:
    """In a transaction, at whose end the foreign keys are checked."""
    for table in tables:
        expected = dict(manifest["tables"][table.name])
        with archive.open(f"tables/{table.name}.jsonl") as lines:
            try:
                table.replace_with(map(json.loads, lines))
            except (DataError, IntegrityError) as error:
                cause = str(error).splitlines()[0]
                raise Refusal(f"Nothing was copied. A row of {table.name} does not fit: {cause}") from error
        if last := expected.pop("last_id"):
            count_on_from(table, last)
        if table.tally(table.read()) != expected:
            raise Refusal(f"Nothing was copied. The rows of {table.name} did not arrive as they left.")


def load_files(archive: ZipFile, times: dict[str, float]) -> None:
    root = Path(settings.MEDIA_ROOT)
    for name, changed_at in times.items():
        if not (path := Path(os.path.normpath(root / name))).is_relative_to(root):
            raise BadZipFile
        path.parent.mkdir(parents=True, exist_ok=True)
        # Renamed into place: storage may have outlived the database, and hold the one sound copy.
        draft = path.with_name(f"{path.name}.part")
        with archive.open(f"files/{name}") as packed, draft.open("wb") as file:
            shutil.copyfileobj(packed, file)
        os.utime(draft, (changed_at, changed_at))
        draft.replace(path)


def load_home(archive: ZipFile) -> None:
    packed = set(archive.namelist())
    for name in ("secret_key", *HOME_FILES):
        if f"home/{name}" in packed:
            (settings.HOME / name).write_bytes(archive.read(f"home/{name}"))
    # It remembers a later end of the audit log than the backup has, and would call the rest removed.
    anchor_file().unlink(missing_ok=True)


def finish(**detail: Any) -> None:
    audit.record(None, Event.RESTORED, **detail)
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
