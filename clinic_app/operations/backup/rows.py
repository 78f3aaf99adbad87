"""A table's rows as JSON values that mean the same in every database."""

import hashlib
import json
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from django.apps.registry import Apps
from django.db import connection, connections, models
from django.db.models.functions import Cast
from django.utils.duration import duration_iso_string

Row = list[Any]
ROWS_AT_ONCE = 1000

# What the field's own to_python reads back. Other kinds of field are JSON's already.
ENCODERS: dict[type[models.Field], Callable[[Any], Any]] = {
    models.DateField: str,
    models.TimeField: str,
    models.DecimalField: str,
    models.UUIDField: str,
    models.DurationField: duration_iso_string,
    models.BinaryField: lambda data: b64encode(data).decode(),
}


def tables_of(apps: Apps) -> list["Table"]:
    every_model = apps.get_models(include_auto_created=True)
    return [Table(model) for model in every_model if model._meta.managed and not model._meta.proxy]


class Table:
    def __init__(self, model: type[models.Model]) -> None:
        self.model, self.name = model, model._meta.db_table
        stored = (field for field in model._meta.local_concrete_fields if not field.generated)
        self.fields = sorted(stored, key=lambda field: str(field.column))
        self.columns = [str(field.column) for field in self.fields]
        self.encoders = {
            place: encode
            for place, field in enumerate(self.fields)
            for kind, encode in ENCODERS.items()
            if isinstance(value_field(field), kind)
        }
        self.json_places = self.places_of(models.JSONField)
        self.float_places = self.places_of(models.FloatField)

    def places_of(self, kind: type[models.Field]) -> list[int]:
        return [place for place, field in enumerate(self.fields) if isinstance(field, kind)]

    def read(self) -> Iterator[Row]:
        """JSON stays text, which keeps its order of keys and tells its null from the database's."""
        selected = [
            Cast(field.attname, models.TextField()) if place in self.json_places else field.attname
            for place, field in enumerate(self.fields)
        ]
        for values in self.model._base_manager.order_by().values_list(*selected).iterator(ROWS_AT_ONCE):
            row = list(values)
            for place, encode in self.encoders.items():
                if row[place] is not None:
                    row[place] = encode(row[place])
            yield row

    def replace_with(self, rows: Iterable[Row]) -> None:
        """Not through the ORM's saving, which would set the time on fields that take it."""
        quote = connection.ops.quote_name
        target = f"{quote(self.name)} ({', '.join(map(quote, self.columns))})"
        with connection.cursor() as cursor, connection.wrap_database_errors:
            cursor.execute(f"DELETE FROM {quote(self.name)}")  # What migrations put there.
            if connection.vendor == "postgresql":
                with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                    for row in self.for_database(rows):
                        copy.write_row(row)
            else:
                places = ", ".join(["%s"] * len(self.fields))
                statement = f"INSERT INTO {target} VALUES ({places})"
                cursor.executemany(statement, self.for_database(rows))  # type: ignore[arg-type]

    def for_database(self, rows: Iterable[Row]) -> Iterator[Row]:
        fields = {place: value_field(self.fields[place]) for place in self.encoders}
        database = connections["default"]  # Not the proxy, which is slow for millions of values.
        for row in rows:
            for place, field in fields.items():
                if row[place] is not None:
                    value = field.to_python(row[place])
                    row[place] = (
                        value if isinstance(value, memoryview) else field.get_db_prep_save(value, database)
                    )
            yield row

    def tally(self, rows: Iterable[Row]) -> dict[str, Any]:
        """A count, and a digest that does not depend on the rows' order."""
        count = total = 0
        for row in rows:
            count, total = count + 1, total + self.hash_of(row)
        return {"columns": self.columns, "rows": count, "digest": f"{total:x}"}

    def hash_of(self, row: Row) -> int:
        """Blind to how a database spells JSON and zero."""
        plain = row.copy()
        for place in self.json_places:
            plain[place] = row[place] and [json.loads(row[place], parse_int=as_number, parse_float=as_number)]
        for place in self.float_places:
            plain[place] = None if row[place] is None else as_number(row[place])
        text = json.dumps(plain, sort_keys=True)
        return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=16).digest())


def value_field(field: models.Field) -> models.Field:
    return value_field(field.target_field) if isinstance(field, models.ForeignKey) else field


def as_number(value: str | float) -> float:
    return float(value) + 0.0
