"""Open a file as text, whatever it was saved with."""

from collections.abc import Iterator
from pathlib import Path

from charset_normalizer import from_bytes

# English notes come in these. Among all the world's code pages, a few accents are too little to go on.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
CHUNK_BYTES = 1 << 20


class InputError(Exception):
    """A file, or one line of it, that cannot be read. The message never quotes a note."""

    def __init__(self, path: Path | str, cause: str, line: int | None = None) -> None:
        super().__init__(path, cause, line)
        self.path, self.cause, self.line = path, cause, line

    def __str__(self) -> str:
        return f"{self.path}, line {self.line}: {self.cause}" if self.line else f"{self.path}: {self.cause}"


def read_lines(path: Path) -> Iterator[str]:
    """Each line with its own ending, and without the byte order mark."""
    try:
        with path.open(encoding=encoding_of(path), newline="") as file:
            yield file.readline().removeprefix("\ufeff")
            yield from file
    except OSError as error:
        raise InputError(path, f"{error.strerror}.") from error
    except UnicodeError as error:
        raise InputError(path, "It mixes text encodings. Save it as UTF-8.") from error


def encoding_of(path: Path) -> str:
    """Judged by the first part that is not plain ASCII, which may lie deep in a large file."""
    with path.open("rb") as file:
        while (sample := file.read(CHUNK_BYTES)).isascii() and b"\0" not in sample:
            if not sample:
                return "utf_8"
        # Finish the line, so as not to cut a character in two. In UTF-16 and UTF-32 none is cut.
        sample += b"" if b"\0" in sample else file.readline(CHUNK_BYTES)
    matches = from_bytes(sample, cp_isolation=ENCODINGS, threshold=1.0, preemptive_behaviour=False)
    if (best := matches.best()) is None:
        raise InputError(path, "It is not a text file.")
    return best.encoding
