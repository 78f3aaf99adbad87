"""Moving the embedded clinic to Postgres. Its files and keys stay where they are."""

import fcntl
import tempfile
from typing import Any
from zipfile import ZipFile

import environ
from django.conf import settings
from django.core.management import call_command
from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.utils import ConnectionHandler

from clinic_app.core.errors import Refusal
from clinic_app.operations.backup.restoring import finish, load_tables, prepare_schema
from clinic_app.operations.backup.writing import new_archive, write_tables
from clinic_app.operations.safety import unsafe_database


def move_to_postgres(url: str) -> dict[str, Any]:
    """Leaves the embedded database as it was. From then on, this data folder's commands use Postgres."""
    if not hasattr(settings, "EMBEDDED_LOCK"):
        raise Refusal("This clinic does not use the embedded database. If it should, unset DATABASE_URL.")
    if not url.startswith(("postgres://", "postgresql://")):
        raise Refusal("Give the database as postgres://user:password@host/name")
    postgres = ConnectionHandler({DEFAULT_DB_ALIAS: environ.Env.db_url_config(url)})[DEFAULT_DB_ALIAS]
    if problem := next(unsafe_database(postgres.settings_dict), None):
        raise Refusal(problem)
    try:
        fcntl.flock(settings.EMBEDDED_LOCK, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise Refusal(
            "MindChart is running. Stop it first, or what is saved meanwhile would be lost."
        ) from None
    if not connections[DEFAULT_DB_ALIAS].introspection.table_names():
        raise Refusal(f"There is no clinic in {settings.HOME}. Check MINDCHART_HOME.")
    postgres.ensure_connection()
    call_command("migrate", verbosity=0, skip_checks=True)

    with tempfile.TemporaryFile(dir=settings.HOME) as file:
        with new_archive(file) as archive:
            manifest = write_tables(archive)
        connections.close_all()
        connections[DEFAULT_DB_ALIAS] = postgres
        tables = prepare_schema(manifest)
        with ZipFile(file) as archive, transaction.atomic():
            load_tables(archive, manifest, tables)
    settings.DATABASE_URL_FILE.write_text(url)
    finish(moved_to="postgres")
    return manifest
