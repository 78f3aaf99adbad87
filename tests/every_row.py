"""Filling and reading every table, whichever there are. It shares no code with the backup that it tests."""

import json
import uuid
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

from django.apps import apps
from django.db import IntegrityError, models, transaction

MODELS = apps.get_models(include_auto_created=True)
# What is easily changed on the way from one database to another.
AWKWARD = {
    models.JSONField: {"z": [1e22, 0.1, -0.0, None, 2**53], "a": {"\U0001f600": "\\N\t\"'\n"}},
    models.DateTimeField: datetime(2024, 10, 27, 1, 30, 0, 123456, UTC),
    models.DateField: date(1899, 12, 31),
    models.TimeField: time(1, 2, 3, 4),
    models.DurationField: timedelta(-1, 2, 3),
    models.UUIDField: uuid.UUID(int=1),
    models.BinaryField: b"\0\xff\\",
    models.DecimalField: Decimal("0.1"),
    models.FloatField: 0.1 + 0.2,
    models.BooleanField: True,
    models.IntegerField: 1,
    models.TextField: " \\N\t\r\n\\.\n\U0001f600 %s",
    models.Field: "é\\",
}


def fill_empty_tables():
    """Gives each a made-up row, where its constraints allow one."""
    while sum(add_row(model) for model in MODELS if not model._base_manager.exists()):
        pass


def add_row(model):
    fields = [each for each in model._meta.concrete_fields if not isinstance(each, models.AutoField)]
    for chosen in (fields, [each for each in fields if not each.null]):
        with suppress(IntegrityError), transaction.atomic():
            return len(model._base_manager.bulk_create([model(**{f.name: value_for(f) for f in chosen})]))
    return 0


def value_for(field):
    if field.is_relation:
        return field.related_model._base_manager.first()
    return next(value for kind, value in AWKWARD.items() if isinstance(field, kind))


def every_row():
    def spelled(value):
        return bytes(value).hex() if isinstance(value, bytes | memoryview) else repr(value)

    tables = {model._meta.label: {str(row["pk"]): row for row in rows_of(model)} for model in MODELS}
    return json.loads(json.dumps(tables, default=spelled))


def rows_of(model):
    return model._base_manager.values("pk", *(field.attname for field in model._meta.concrete_fields))
