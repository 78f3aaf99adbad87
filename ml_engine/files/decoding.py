"""Open a file as text, whatever it was saved with."""

from collections.abc import Iterator
from math import inf
from pathlib import Path

from charset_normalizer import from_bytes

# English notes come in these. Among all the world's code pages, a few accents are too little to go on.
NARROW_ENCODINGS = ["utf_8", "cp1252"]
WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_32"]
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
        is_wide = sample.count(0) > len(sample) / 8
        # Finish the line, so as not to cut a character in two.
        sample += b"" if is_wide else file.readline(CHUNK_BYTES)
    encodings = WIDE_ENCODINGS if is_wide else NARROW_ENCODINGS
    matches = from_bytes(sample, cp_isolation=encodings, threshold=inf, preemptive_behaviour=False)
    if not matches:
        raise InputError(path, "It is not a text file.")
    # Bytes that are valid UTF-8 are UTF-8, however unlike prose the library finds the result.
    return min(matches, key=lambda match: (match.encoding != "utf_8", match)).encoding
