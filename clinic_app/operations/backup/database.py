"""What differs between SQLite and Postgres: snapshots, and the counters that give out ids."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor

from clinic_app.operations.backup.rows import Table


def is_migrated() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


@contextmanager
def snapshot() -> Iterator[None]:
    """Every table as of one moment, while the clinic goes on working."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    else:
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")  # atomic() would keep every writer waiting.
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")


def last_id(table: Table) -> int:
    """Above the highest row if rows were deleted. The audit log still names an erased patient by id."""
    if not isinstance(key := table.model._meta.pk, models.AutoField):
        return 0
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table.name])
        else:
            sql = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))"
            cursor.execute(sql, [connection.ops.quote_name(table.name), key.column])
        counted = cursor.fetchone()[0] or 0
    return max(counted, table.model._base_manager.aggregate(top=models.Max("pk", default=0))["top"])


def count_on_from(table: Table, last: int) -> None:
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table.name])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table.name, last])
        else:
            names = [connection.ops.quote_name(table.name), table.model._meta.pk.column]
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [*names, last])
