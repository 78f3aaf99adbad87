"""Thousands of rows at once. On Postgres, COPY and arrays take a fraction of the ORM's usual time."""

import json
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Any

from django.db import connection, models
from django.db.models import F, Lookup
from django.db.models.lookups import In
from django.utils import timezone

NEXT_IDS = "SELECT nextval((SELECT pg_get_serial_sequence(%s, 'id')::regclass)) FROM generate_series(1, %s)"


def insert(records: Sequence[models.Model]) -> None:
    """Stores instances of one model, and gives each its id."""
    if not records:
        return
    model = type(records[0])
    if connection.vendor != "postgresql":
        model._default_manager.bulk_create(records)
        return
    with connection.cursor() as cursor:
        cursor.execute(NEXT_IDS, [model._meta.db_table, len(records)])
        for record, (pk,) in zip(records, cursor.fetchall(), strict=True):
            record.pk, record._state.adding, record._state.db = pk, False, connection.alias
    insert_values(model, [vars(record) for record in records])


def insert_values(model: type[models.Model], rows: Sequence[dict[str, Any]]) -> None:
    """For rows that are not needed as instances. All give the same fields; the rest take defaults."""
    if connection.vendor != "postgresql" or not rows:
        model._default_manager.bulk_create(model(**row) for row in rows)
        return
    fields, quote = model._meta.concrete_fields, connection.ops.quote_name
    given = [field for field in fields if field.attname in rows[0]]
    left_out = [field for field in fields if field not in given and not field.primary_key]
    defaults = [timezone.now() if getattr(f, "auto_now_add", False) else f.get_default() for f in left_out]
    values_of = itemgetter(*(field.attname for field in given))
    as_json = [place for place, field in enumerate(given + left_out) if isinstance(field, models.JSONField)]
    columns = ", ".join(quote(str(field.column)) for field in given + left_out)
    statement = f"COPY {quote(model._meta.db_table)} ({columns}) FROM STDIN"
    with connection.cursor() as cursor, connection.wrap_database_errors, cursor.copy(statement) as copy:
        for row in rows:
            values = [*values_of(row), *defaults]
            for place in as_json:
                values[place] = json.dumps(values[place])
            copy.write_row(values)


class AnyOf(Lookup):
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        column, parameters = self.process_lhs(compiler, connection)
        return f"{column} = ANY(%s)", (*parameters, list(self.rhs))


def among(field: str, values: Iterable[Any]) -> Lookup:
    """A filter like `field__in`, with the values sent as one array."""
    return (AnyOf if connection.vendor == "postgresql" else In)(F(field), tuple(values))
