"""A migration step after which the database itself refuses to change or delete a table's rows."""

from functools import partial

from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations import RunPython

CREATE = {
    "postgresql": [
        "CREATE FUNCTION {table}_refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
        " RAISE EXCEPTION '{table} is append-only' USING ERRCODE = 'restrict_violation'; END $$",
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


def append_only(table: str) -> RunPython:
    def run(statements: dict[str, list[str]], apps: object, editor: BaseDatabaseSchemaEditor) -> None:
        for sql in statements[editor.connection.vendor]:
            editor.execute(sql.format(table=table))

    return RunPython(partial(run, CREATE), partial(run, DROP))
