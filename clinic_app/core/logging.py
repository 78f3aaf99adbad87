import logging
import traceback
from typing import Any


class DiscreetFormatter(logging.Formatter):
    """Logs an exception's type and frames but not its message, which can quote a note or a database row."""

    def formatException(self, ei: Any) -> str:
        kind, _, frames = ei
        return "".join(traceback.format_tb(frames)) + getattr(kind, "__name__", "")
