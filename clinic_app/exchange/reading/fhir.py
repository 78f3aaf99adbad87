"""FHIR R4 files: bundles, single resources and bulk NDJSON."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from clinic_app.core.errors import Refusal
from clinic_app.exchange.reading.entries import Entries
from clinic_app.exchange.reading.intake import Intake, Origin
from ml_engine.files import InputError
from ml_engine.files.decoding import encoding_of
from ml_engine.files.grids import bounded_lines

MAX_BUNDLE_BYTES = 256 << 20
MAX_BUNDLE_NESTING = 5
NOT_JSON = (ValueError, RecursionError)


def read_fhir(intake: Intake, path: Path, origin: Origin) -> None:
    """In a bundle, a problem's "line" is the number of the entry."""
    reader, count = Entries(intake, origin), 0
    for line, entry in entries_in(path):
        if isinstance(entry, str):
            intake.reject(origin.file, line, entry)
            continue
        try:
            count += reader.take(entry, line)
        except Refusal as refusal:
            intake.reject(origin.file, line, str(refusal))
        except (AttributeError, TypeError, KeyError, IndexError):
            intake.reject(
                origin.file, line, "An element of the resource does not have the type that FHIR gives it."
            )
    intake.describe(name=origin.file, read_as="FHIR" if count else "", rows=count)


def entries_in(path: Path) -> Iterator[tuple[int, Any]]:
    """Each entry, or the words for why it cannot be read."""
    encoding = encoding_of(path)
    with path.open(encoding=encoding, errors="replace") as file:
        start = file.read(100).lstrip("\ufeff \n")
    # Exports call NDJSON .json, and editors indent a .ndjson, so the content has the last word.
    if start.startswith(("[", "{\n")) or path.suffix.lower() == ".json":
        if path.stat().st_size > MAX_BUNDLE_BYTES:
            limit = f"{MAX_BUNDLE_BYTES >> 20} MB"
            raise InputError(path, f"A bundle is over the limit of {limit}. Send it as bulk NDJSON.")
        try:
            whole = json.loads(path.read_text(encoding, "replace").removeprefix("\ufeff"), strict=False)
        except RecursionError as error:
            raise InputError(path, "The JSON is nested too deeply.") from error
        except ValueError as error:
            if (cause := getattr(error, "msg", "A number is too long")) != "Extra data":
                line = getattr(error, "lineno", None)
                raise InputError(path, f"It is not valid JSON ({cause}).", line) from error
        else:
            items = whole if isinstance(whole, list) else [whole]
            yield from enumerate((e for item in items for e in flattened({"resource": item})), start=1)
            return
    for number, line in enumerate(bounded_lines(path, encoding), start=1):
        if line.strip():
            try:
                resource = json.loads(line, strict=False)
            except NOT_JSON:
                yield number, "The line is not one whole JSON object."
            else:
                yield from ((number, entry) for entry in flattened({"resource": resource}))


def flattened(entry: Any, depth: int = 0) -> Iterator[Any]:
    resource = entry.get("resource", {}) if isinstance(entry, dict) else None
    if not isinstance(resource, dict):
        yield "It is not a JSON object."
    elif resource.get("resourceType") != "Bundle":
        yield entry
    elif depth == MAX_BUNDLE_NESTING:
        yield f"Bundles may be nested at most {MAX_BUNDLE_NESTING} deep."
    else:
        entries = resource.get("entry") or []
        for each in entries if isinstance(entries, list) else [None]:
            yield from flattened(each, depth + 1)
