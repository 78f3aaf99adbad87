"""Steps for the migrations that bring an app's own store of models into the registry."""

from collections.abc import Callable
from typing import Any

from django.db.migrations import RunPython
from django.db.migrations.exceptions import IrreversibleError


def move_to_registry(kind: str, move: Callable[[Any], None]) -> RunPython:
    def forwards(apps: Any, editor: Any) -> None:
        move(apps)
        # Postgres alters no table that has checks still deferred.
        editor.connection.check_constraints()

    def backwards(apps: Any, editor: Any) -> None:
        if apps.get_model("registry", "ModelVersion").objects.filter(kind=kind).exists():
            raise IrreversibleError(f"Going back would lose the {kind} models. Restore a backup instead.")

    return RunPython(forwards, backwards)


def keep_in_use(apps: Any, version: Any) -> None:
    apps.get_model("registry", "Activation").objects.create(
        kind=version.kind, synthetic=version.synthetic, number=1, version=version
    )
