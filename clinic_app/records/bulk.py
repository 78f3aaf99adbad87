"""Storing many new rows at once."""

import json
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

from django.db import connection, models
from django.utils import timezone


def insert(rows: Sequence[models.Model]) -> None:
    """`bulk_create` for rows of one model, but by COPY on Postgres, which takes a third of the time."""
    if not rows:
        return
    model, quote = type(rows[0]), connection.ops.quote_name
    if connection.vendor != "postgresql":
        model._default_manager.bulk_create(rows)
        return
    fields, table = model._meta.concrete_fields, model._meta.db_table
    getters = [getter_of(field) for field in fields]
    with connection.cursor() as cursor, connection.wrap_database_errors:
        next_ids = (
            "SELECT nextval((SELECT pg_get_serial_sequence(%s, 'id')::regclass)) FROM generate_series(1, %s)"
        )
        cursor.execute(next_ids, [table, len(rows)])
        for row, (pk,) in zip(rows, cursor.fetchall(), strict=True):
            row.pk, row._state.adding, row._state.db = pk, False, connection.alias
        columns = ", ".join(quote(str(field.column)) for field in fields)
        with cursor.cursor.copy(f"COPY {quote(table)} ({columns}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row([get(row) for get in getters])


def getter_of(field: models.Field) -> Callable[[models.Model], Any]:
    get = attrgetter(field.attname)
    if isinstance(field, models.JSONField):
        return lambda row: json.dumps(get(row))
    if getattr(field, "auto_now_add", False):
        now = timezone.now()
        return lambda row: now
    return get
