"""The documents that a manifest lists."""

from bisect import bisect_left
from itertools import takewhile
from pathlib import Path, PureWindowsPath
from typing import Any

from clinic_app.core.errors import Refusal
from clinic_app.exchange.reading.cells import RETRACTING, note_text, squeezed
from clinic_app.exchange.rows import NO_TEXT
from ml_engine.files import InputError
from ml_engine.files.documents import text_of


def document_text(path: Path) -> str:
    try:
        text = text_of(path)
    except InputError as error:
        raise Refusal(error.cause) from error
    return NO_TEXT if text is None else note_text(text)


class Documents:
    def __init__(self, paths: list[Path]) -> None:
        self.paths = sorted(paths)
        self.used: set[Path] = set()
        # Windows ignores case, and a manifest may give a bare name for a file in a folder below it.
        self.by_name: dict[str, list[Path]] = {}
        for path in paths:
            self.by_name.setdefault(path.name.lower(), []).append(path)

    def below(self, folder: Path) -> list[Path]:
        start = bisect_left(self.paths, folder)
        rest = (self.paths[index] for index in range(start, len(self.paths)))
        return list(takewhile(lambda path: path.is_relative_to(folder), rest))

    def values_of(self, cells: dict[str, str], manifest: Path) -> dict[str, Any]:
        name = cells["file"].strip()
        path = self.find(PureWindowsPath(name), manifest.parent) if name else None
        if path:
            self.used.add(path)
            return {"text": document_text(path)}
        if not name or squeezed(cells.get("status", "")) in RETRACTING:
            return {}
        raise Refusal(f"The file {name[:200]} is not beside the manifest or in a folder below it.")

    def find(self, name: PureWindowsPath, folder: Path) -> Path | None:
        """Never a file outside the manifest's folder, nor one of two that might be meant."""
        if "\0" in str(name) or len(str(name)) > 250:
            return None
        exact = (folder / name.as_posix()).resolve()
        if exact.is_relative_to(folder.resolve()) and exact.is_file():
            return exact
        wanted = name.as_posix().lower()
        alike = [
            path
            for path in self.by_name.get(name.name.lower(), [])
            if path.is_relative_to(folder)
            and (len(name.parts) == 1 or path.relative_to(folder).as_posix().lower() == wanted)
        ]
        return alike[0].resolve() if len(alike) == 1 else None
