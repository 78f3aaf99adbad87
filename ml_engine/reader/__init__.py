"""The reader: notes in, findings with their evidence out. docs/reader.md says how it works."""

from ml_engine.reader.pack import SHIPPED_MODEL, PackError
from ml_engine.reader.reader import Reader

__all__ = ["SHIPPED_MODEL", "PackError", "Reader"]
