"""The models in use. The demo and the real clinic each have their own."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

from clinic_app.registry.files import DamagedModel, contents, local_folder
from clinic_app.registry.models import Kind, ModelVersion
from clinic_app.registry.selectors import active_version
from ml_engine.reader import SHIPPED_MODEL, Reader
from ml_engine.reader.pack import MANIFEST


@dataclass(frozen=True)
class Stored:
    """A version, known by its files."""

    sha256: str
    version: ModelVersion = field(compare=False)


def active_reader(synthetic: bool) -> Reader:
    """Two queries, and a load only after a change of model, so ask for each batch."""
    reader, functioning = (active_version(kind, synthetic) for kind in (Kind.READER, Kind.FUNCTIONING))
    stored = Stored(reader.sha256, reader) if reader else None
    if functioning and not functioning.fault:
        # Alerts must not wait for an estimate. A damaged version is given a fault, which the pages show.
        with suppress(DamagedModel):
            return loaded_reader(stored, Stored(functioning.sha256, functioning))
    return loaded_reader(stored, None)


@lru_cache(maxsize=2)
def loaded_reader(reader: Stored | None, functioning: Stored | None) -> Reader:
    folder = local_folder(reader.version) if reader else SHIPPED_MODEL
    if not functioning:
        return Reader(folder)
    from ml_engine.functioning.hierarchical import HierarchicalModel

    return Reader(folder, functioning=HierarchicalModel(local_folder(functioning.version)))


def taught_codes(synthetic: bool) -> list[str]:
    """The site's own factors that the reader in use looks for, without loading it."""
    version = active_version(Kind.READER, synthetic)
    try:
        return json.loads(contents(version, MANIFEST)).get("site_codes", []) if version else []
    except DamagedModel:
        return []  # It looks for nothing, and the Models page says why.
