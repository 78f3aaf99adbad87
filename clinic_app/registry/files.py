"""Models' files in Django's storage, each named by its hash, so that versions share what they can."""

import hashlib
import logging
import tempfile
from collections.abc import Mapping
from pathlib import Path

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from clinic_app.core.errors import Refusal
from clinic_app.core.outages import Outage
from clinic_app.registry.models import ModelVersion

logger = logging.getLogger(__name__)


class DamagedModel(Refusal, Outage):
    """A file is missing from storage or is not the one that was registered."""


def hash_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def hash_of_all(hashes: Mapping[str, str]) -> str:
    """A model of one file has that file's hash, which `sha256sum` can check."""
    if len(hashes) == 1:
        return next(iter(hashes.values()))
    return hash_of("".join(f"{hashes[name]}  {name}\n" for name in sorted(hashes)).encode())


def stored(digest: str) -> bytes | None:
    """The file with this hash, or None if storage has no such file intact."""
    try:
        with default_storage.open(f"models/{digest}") as file:
            data = file.read()
    except FileNotFoundError:
        return None
    return data if hash_of(data) == digest else None


def store(data: bytes) -> str:
    digest = hash_of(data)
    if stored(digest) is None:
        default_storage.delete(f"models/{digest}")
        default_storage.save(f"models/{digest}", ContentFile(data))
    return digest


def contents(version: ModelVersion, name: str) -> bytes:
    data = stored(version.files[name])
    if data is None:
        fault = f"The file {name} of model {version.name} is missing or has changed since it was stored."
        logger.error(fault)
        ModelVersion.objects.filter(pk=version.pk).update(fault=fault)
        raise DamagedModel(fault)
    return data


def verify(version: ModelVersion) -> None:
    """Raises DamagedModel unless storage holds every file. Files that have been restored clear the fault."""
    for name in version.files:
        contents(version, name)
    ModelVersion.objects.filter(pk=version.pk).exclude(fault="").update(fault="")


def local_folder(version: ModelVersion) -> Path:
    """This machine's copy of the model. It is hashed on every call, so keep what you load from it."""
    folder = settings.HOME / "models" / version.sha256
    for name, digest in version.files.items():
        path = folder / name
        if not path.exists() or hash_of(path.read_bytes()) != digest:
            data = contents(version, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            # Renamed into place, because another worker may be reading the folder.
            with tempfile.NamedTemporaryFile(dir=folder.parent, delete=False) as draft:
                draft.write(data)
            Path(draft.name).replace(path)
    return folder
