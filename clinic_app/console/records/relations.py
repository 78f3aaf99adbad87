"""What refers to a patient, read from the models, so that a new table is covered without being listed."""

from collections.abc import Iterator
from typing import Any

from django.db import models
from django.db.models import Model, QuerySet
from django.db.models.deletion import get_candidate_relations_to_delete

from clinic_app.core.append_only import changes_allowed


def keys_to(model: type[Model]) -> Iterator[Any]:
    """Every foreign key that points at the model, with those of many-to-many tables and hidden ones."""
    return (relation.field for relation in get_candidate_relations_to_delete(model._meta))  # type: ignore[attr-defined]


def rows_of(key: Any) -> QuerySet[Any]:
    return key.model._base_manager.all()


def rewrite(rows: QuerySet[Any], **values: Any) -> int:
    with changes_allowed(rows.model._meta.db_table):
        return rows.update(**values)


def remove(rows: QuerySet[Any]) -> int:
    """Deletes the rows and all that hangs on them, whether protected or append-only. Says how many."""
    if not rows.exists():
        return 0
    removed = 0
    for key in keys_to(rows.model):
        dependants = rows_of(key).filter(**{f"{key.name}__in": rows})
        if key.remote_field.on_delete is models.SET_NULL:
            rewrite(dependants, **{key.name: None})
        else:
            removed += remove(dependants)
    with changes_allowed(rows.model._meta.db_table):
        return removed + rows._raw_delete(rows.db)
