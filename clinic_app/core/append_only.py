"""A migration step after which the database itself refuses to change or delete a table's rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from django.db import connection, transaction
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations import RunPython

FUNCTION = "CREATE OR REPLACE FUNCTION {table}_refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
REFUSING = FUNCTION + " RAISE EXCEPTION '{table} is append-only' USING ERRCODE = 'restrict_violation'; END $$"
CREATE = {
    "postgresql": [
        REFUSING,
        "CREATE TRIGGER append_only BEFORE UPDATE OR DELETE ON {table}"
        " FOR EACH ROW EXECUTE FUNCTION {table}_refuse()",
    ],
    # SQLite drops triggers whenever a migration rebuilds the table, so such a migration repeats this step.
    "sqlite": [
        f"CREATE TRIGGER IF NOT EXISTS {{table}}_no_{change} BEFORE {change} ON {{table}}"
        " BEGIN SELECT RAISE(ABORT, '{table} is append-only'); END"
        for change in ("update", "delete")
    ],
}
DROP = {
    "postgresql": ["DROP FUNCTION {table}_refuse CASCADE"],
    "sqlite": ["DROP TRIGGER {table}_no_update", "DROP TRIGGER {table}_no_delete"],
}
IS_GUARDED = {
    "postgresql": "SELECT 1 FROM pg_proc WHERE proname = '{table}_refuse'",
    "sqlite": "SELECT 1 FROM sqlite_master WHERE name = '{table}_no_delete'",
}
# Swapping the function takes no lock on the table, as disabling the trigger would.
LIFT = DROP | {"postgresql": [FUNCTION + " RETURN coalesce(NEW, OLD); END $$"]}
PUT_BACK = CREATE | {"postgresql": [REFUSING]}


def append_only(table: str) -> RunPython:
    def run(statements: dict[str, list[str]], apps: object, editor: BaseDatabaseSchemaEditor) -> None:
        for sql in statements[editor.connection.vendor]:
            editor.execute(sql.format(table=table))

    return RunPython(partial(run, CREATE), partial(run, DROP))


@contextmanager
def changes_allowed(table: str) -> Iterator[None]:
    """For merging and erasure. The guard is back before the commit, so nobody else finds it lifted."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(IS_GUARDED[connection.vendor].format(table=table))
        is_guarded = cursor.fetchone()
        for sql in LIFT[connection.vendor] if is_guarded else []:
            cursor.execute(sql.format(table=table))
        yield
        for sql in PUT_BACK[connection.vendor] if is_guarded else []:
            cursor.execute(sql.format(table=table))
