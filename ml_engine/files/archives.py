"""Walking folders and unpacking zip and gzip files, within limits."""

import gzip
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import count
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import BadZipFile, ZipFile, ZipInfo

from ml_engine.files.decoding import InputError

MAX_UNPACKED_BYTES = 20 << 30
MAX_PACKAGE_BYTES = 1 << 30
MAX_FILES = 200_000
MAX_NESTING = 3
# Records shrink 5 to 50 times. Below the allowance, any ratio passes.
MAX_RATIO, RATIO_ALLOWANCE = 500, 100 << 20
DAMAGED = (BadZipFile, gzip.BadGzipFile, EOFError, zlib.error, NotImplementedError)


@dataclass(frozen=True, slots=True)
class Found:
    name: str  # As its owner knows it, such as "export.zip/notes.csv".
    path: Path
    modified: date


class Unpacker:
    def __init__(self, scratch: Path) -> None:
        self.folders = (scratch / str(number) for number in count())
        self.files = self.bytes = 0

    def files_at(self, path: Path) -> Iterator[Found]:
        if not path.exists():
            raise InputError(path, "No such file or folder.")
        root = path if path.is_dir() else path.parent
        for each in sorted(path.rglob("*")) if path.is_dir() else [path]:
            name = each.relative_to(root).as_posix()
            if each.is_file() and (each == path or not is_clutter(name)):
                yield from self.opened(Found(name, each, date.fromtimestamp(each.stat().st_mtime)), 0)  # noqa: DTZ012

    def opened(self, file: Found, depth: int) -> Iterator[Found]:
        unpack = {".zip": self.unzipped, ".gz": self.gunzipped}.get(file.path.suffix.lower())
        self.files += 1
        if self.files > MAX_FILES:
            raise InputError(file.name, f"The import is over the limit of {MAX_FILES:,} files.")
        if unpack is None:
            yield file
            return
        if depth == MAX_NESTING:
            raise InputError(file.name, f"Archives may be nested at most {MAX_NESTING} deep.")
        try:
            inside = unpack(file, next(self.folders))
        except DAMAGED as error:
            raise InputError(file.name, "The archive is damaged or incomplete.") from error
        for each in inside:
            yield from self.opened(each, depth + 1)

    def unzipped(self, file: Found, folder: Path) -> list[Found]:
        with ZipFile(file.path) as archive:
            members = [m for m in archive.infolist() if not m.is_dir() and not is_clutter(m.filename)]
            if len(members) > MAX_FILES:
                raise InputError(file.name, f"The import is over the limit of {MAX_FILES:,} files.")
            # zipfile reads no further than the declared size, so that size can be trusted.
            size = sum(member.file_size for member in members)
            self.check(file, size)
            self.bytes += size
            return [extracted(file, archive, member, folder) for member in members]

    def gunzipped(self, file: Found, folder: Path) -> list[Found]:
        target, size = folder / file.path.stem, 0
        with gzip.open(file.path) as source, created(target) as copy:
            while block := source.read(1 << 20):
                size += copy.write(block)
                self.check(file, size)
        self.bytes += size
        return [Found(file.name, target, file.modified)]

    def check(self, file: Found, size: int) -> None:
        if self.bytes + size > MAX_UNPACKED_BYTES:
            raise InputError(file.name, f"It unpacks to over the limit of {MAX_UNPACKED_BYTES >> 30} GB.")
        if size > max(RATIO_ALLOWANCE, MAX_RATIO * file.path.stat().st_size):
            raise InputError(file.name, f"It unpacks to over the limit of {MAX_RATIO} times its size.")


def extracted(file: Found, archive: ZipFile, member: ZipInfo, folder: Path) -> Found:
    name = PurePosixPath(member.filename.replace("\\", "/"))
    if member.flag_bits & 1:
        raise InputError(file.name, "The archive has a password. Unpack it first.")
    if name.is_absolute() or ".." in name.parts:
        raise InputError(file.name, "The archive holds a path that leads outside it.")
    with archive.open(member) as source, created(folder / name) as copy:
        while block := source.read(1 << 20):
            copy.write(block)
    try:
        modified = date(*member.date_time[:3])
    except ValueError:
        modified = date.min
    # 1980 is what a zip holds when its maker gave no date.
    return Found(f"{file.name}/{name}", folder / name, modified if modified.year > 1980 else file.modified)


def created(path: Path) -> IO[bytes]:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.open("wb")


def is_clutter(name: str) -> bool:
    """What macOS, Office and version control leave beside people's files."""
    parts = [part for part in name.split("/") if part not in (".", "..")]
    return any(part.startswith((".", "~$", "__MACOSX")) or part == "Thumbs.db" for part in parts)


def check_package(path: Path, limit: int = MAX_PACKAGE_BYTES) -> None:
    """An Office file is a zip, which its library would unpack whatever the size."""
    try:
        with ZipFile(path) as package:
            size = sum(member.file_size for member in package.infolist())
    except BadZipFile as error:
        raise InputError(path, "It is damaged, has a password or is in an old Office format.") from error
    if size > limit:
        raise InputError(path, f"It unpacks to over the limit of {limit >> 20:,} MB.")
