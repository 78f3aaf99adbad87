import logging
import re
import traceback
from typing import Any

from clinic_app.core.outages import outage_behind

PATIENT_PAGES = "/q/"
# A patient's link is the key to their questionnaire.
PATIENT_LINK = re.compile(rf"{PATIENT_PAGES}\S+", re.IGNORECASE)


class DiscreetFormatter(logging.Formatter):
    """Logs an exception's type and frames but not its message, which can quote a note or a database row."""

    def format(self, record: logging.LogRecord) -> str:
        return PATIENT_LINK.sub(f"{PATIENT_PAGES}[hidden]", super().format(record))

    def formatException(self, ei: Any) -> str:
        kind, error, frames = ei
        return outage_behind(error) or "".join(traceback.format_tb(frames)) + getattr(kind, "__name__", "")
