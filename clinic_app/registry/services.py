"""Keeping a model, putting it to use and going back."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from django.db import IntegrityError, transaction
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.errors import Refusal, Stale
from clinic_app.registry import files
from clinic_app.registry.models import Activation, ModelVersion
from clinic_app.registry.policies import policy_for
from clinic_app.registry.selectors import history

CHANGED = "The model in use was changed after you opened this page. Nothing was saved."


def register(kind: str, source: Path | Mapping[str, bytes], **fields: Any) -> ModelVersion:
    """Keeps a folder, or files by name, without putting it to use. `fields` are ModelVersion's."""
    if isinstance(source, Path):
        paths = (path for path in sorted(source.rglob("*")) if path.is_file())
        hashes = {path.relative_to(source).as_posix(): files.store(path.read_bytes()) for path in paths}
    else:
        hashes = {name: files.store(data) for name, data in source.items()}
    sha256 = files.hash_of_all(hashes)
    fields.setdefault("name", f"{timezone.localdate():%Y.%m.%d}-{sha256[:8]}")
    return ModelVersion.objects.create(kind=kind, sha256=sha256, files=hashes, **fields)


def activate(
    *, actor: User, kind: str, version: ModelVersion | None, reason: str = "", seen: int | None = None
) -> Activation:
    """None goes back to the built-in model. A `reason` overrules the objections that allow it.

    `seen` is the number of the activation that the actor saw standing, 0 for none.
    """
    standing = standing_activation(kind, actor.synthetic, seen)
    if version == (standing.version if standing else None):
        raise Refusal("This version is already in use.")
    objections = []
    if version:
        if (version.kind, version.synthetic) != (kind, actor.synthetic):
            raise Refusal("Synthetic and real are kept apart.")
        files.verify(version)
        objections = policy_for(kind).objections(version)
    if upheld := [each.text for each in objections if not (each.can_overrule and reason.strip())]:
        raise Refusal(" ".join(upheld))
    overruled = [each.text for each in objections]
    change = Activation(version=version, before=standing, overruled=overruled, reason=reason.strip())
    return put_to_use(actor, kind, change, standing)


def roll_back(*, actor: User, kind: str, seen: int | None = None) -> Activation:
    """Undoes the latest activation that has not been undone, so repeating it goes further back."""
    standing = standing_activation(kind, actor.synthetic, seen)
    if not standing or not standing.can_roll_back:
        raise Refusal("There is no earlier model to go back to.")
    change = Activation(is_roll_back=True)
    if earlier := standing.before:
        change.version, change.before = earlier.version, earlier.before
    if change.version:
        files.verify(change.version)
        if objections := policy_for(kind).objections_to_return(change.version):
            raise Refusal(" ".join(each.text for each in objections))
    return put_to_use(actor, kind, change, standing)


def standing_activation(kind: str, synthetic: bool, seen: int | None) -> Activation | None:
    standing = history(kind, synthetic).first()
    if seen is not None and seen != (standing.number if standing else 0):
        raise Stale(CHANGED)
    return standing


@transaction.atomic
def put_to_use(actor: User, kind: str, change: Activation, standing: Activation | None) -> Activation:
    change.kind, change.synthetic, change.made_by = kind, actor.synthetic, actor
    change.number = standing.number + 1 if standing else 1
    try:
        change.save()
    except IntegrityError as error:
        raise Stale(CHANGED) from error
    audit.record(
        actor,
        Event.MODEL_ROLLED_BACK if change.is_roll_back else Event.MODEL_ACTIVATED,
        model=kind,
        version=change.version.name if change.version else "built-in",
        objections_overruled=len(change.overruled),
    )
    policy_for(kind).follow(actor.synthetic)
    return change
