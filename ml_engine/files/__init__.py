"""Reading files as people really save them."""

from ml_engine.files.decoding import InputError

__all__ = ["InputError"]
