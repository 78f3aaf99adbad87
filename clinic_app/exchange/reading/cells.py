"""Checking one row's cells and turning them into values."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from django.utils import timezone

from clinic_app.core.errors import Refusal
from clinic_app.exchange.rows import NO_TEXT, storable
from clinic_app.exchange.schema import Column, data_file
from clinic_app.records import icd
from ml_engine.files import InputError, dates
from ml_engine.files.dates import Order, OrderNeeded
from ml_engine.files.documents import without_markup
from ml_engine.text import problem_with
from ml_engine.text.acceptance import MAX_STRAY_CHARACTERS

WORDS = data_file("words.toml")
MISSING, RETRACTING = set(WORDS["missing"]), set(WORDS["retracting"])
CHOICES = {
    kind: {
        word: {"true": True, "false": False}.get(choice, choice)
        for choice, words in choices.items()
        for word in [choice, *words]
    }
    for kind, choices in WORDS["choices"].items()
}
WHEN_EMPTY = {"sex": "", "rank": "", "ending": "", "visit_kind": "outpatient", "status": False}
DATE_TYPES = {"date", "birth_date", "moment"}
ENDS = {"end", "left_date", "death_date"}
# How databases write an empty text. Other spellings may be someone's name.
NULLS = {"NULL", "\\N", "#N/A"}
DAMAGED_ID = re.compile(r"\d[.,]\d+E\+\d+|#[A-Z/0]+[!?]", re.IGNORECASE)
# ="007" and '007 keep zeros in Excel; 7.0 is how data frames write a column with gaps.
DRESSED_ID = re.compile(r"""="(.*)"|'(\d+)|(\d+)\.0""")


def squeezed(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).lower()))


def quoted(cell: str) -> str:
    """A cell that slipped from the next column may be a note's text, which messages never hold."""
    return f"“{storable(cell)}”" if len(cell) <= 40 and cell.count(" ") < 4 else "The value"


def note_text(cell: str) -> str:
    try:
        text = without_markup(cell) or NO_TEXT if cell else ""
    except InputError as error:
        raise Refusal(error.cause) from error
    # A stray NUL or two come from fixed-width fields; more mean binary data.
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", " ", MAX_STRAY_CHARACTERS)
    if problem := problem_with(text):
        raise Refusal(problem)
    return text


class Cells:
    """Reads the cells of one file. `order_of` is asked only when a date depends on the order."""

    def __init__(
        self, remarks: Counter[str], order_of: Callable[[str], Order] | None = None, *, partial: bool = False
    ) -> None:
        self.remarks, self.order_of, self.partial_dates = remarks, order_of, partial
        self.zone, self.today = timezone.get_current_timezone(), timezone.localdate()

    def value(self, column: Column, cell: str) -> Any:
        if column.type == "note":
            return note_text(cell) if cell.strip() and cell not in NULLS else ""
        cell = cell.strip()
        if column.type == "text":
            return self.text(column, cell)
        if column.type in ("id", "key"):
            return self.id(column, cell)
        if cell.lower() in MISSING:
            return WHEN_EMPTY.get(column.type)
        if column.type == "status":
            return squeezed(cell) in RETRACTING
        if column.type == "score":
            return self.score(column, unicodedata.normalize("NFKC", cell))
        if column.name in ENDS and re.match(WORDS["no_end"], cell):
            self.remarks[f"Stand-in dates in {column.name}, such as 9999-12-31, taken as empty"] += 1
            return None
        if column.type in DATE_TYPES:
            return self.date(column, unicodedata.normalize("NFKC", cell))
        return self.choice(column, cell)

    def text(self, column: Column, cell: str) -> str:
        text = "" if cell in NULLS else unicodedata.normalize("NFC", " ".join(storable(cell).split()))
        if len(text) > column.longest:
            self.remarks[f"Values of {column.name} cut to {column.longest} characters"] += 1
        return text[: column.longest]

    def id(self, column: Column, cell: str) -> str:
        if cell in NULLS:
            return ""
        if DAMAGED_ID.fullmatch(cell):
            raise Refusal(f"A spreadsheet has turned {column.name} into {quoted(cell)}. Save ids as text.")
        if dressed := DRESSED_ID.fullmatch(cell := cell.strip("\u200b")):
            cell = "".join(dressed.groups(""))
        if len(cell) > column.longest or not cell.isprintable():
            raise Refusal(f"{column.name} must be one line of at most {column.longest} characters.")
        return cell if cell.isascii() else unicodedata.normalize("NFKC", cell)

    def score(self, column: Column, cell: str) -> int | None:
        try:
            number = float(cell.replace(",", "."))
        except ValueError:
            number = -1
        if number == 0:  # On both scales, 0 stands for "not assessed".
            self.remarks[f"{column.label} of 0, stored as not rated"] += 1
            return None
        if not (1 <= number <= column.highest and number % 1 == 0):
            raise Refusal(
                f"{quoted(cell)} in {column.name} is not a whole number from 1 to {column.highest}."
            )
        return int(number)

    def date(self, column: Column, cell: str) -> str:
        try:
            if (self.partial_dates or column.type == "birth_date") and (day := dates.partial_date(cell)):
                self.remarks["Dates with no day, taken as the first of the month or year"] += 1
                return day.isoformat()
            moment = self.moment(column, cell)
        except (ValueError, OrderNeeded):
            raise Refusal(f"{quoted(cell)} in {column.name} is not a date.") from None
        if column.type == "moment":
            return moment.replace(tzinfo=moment.tzinfo or self.zone).astimezone(UTC).isoformat()
        return dates.day_of(moment, self.zone).isoformat()

    def moment(self, column: Column, cell: str) -> datetime:
        last_year = self.today.year + (column.type != "birth_date")
        try:
            return dates.moment_in(cell, None, last_year)
        except OrderNeeded:
            return dates.moment_in(cell, self.order_of(column.name) if self.order_of else None, last_year)

    def choice(self, column: Column, cell: str) -> Any:
        choices = CHOICES[column.type]
        if (word := squeezed(cell.removesuffix(".0"))) and word in choices:
            return choices[word]
        if column.type == "rank" and cell.isdigit():
            return "secondary"
        ours = ", ".join(filter(None, WORDS["choices"][column.type]))
        raise Refusal(f"{quoted(cell)} in {column.name} is not one of {ours}.")


def attendance_in(status: str) -> dict[str, str]:
    """The `attended` cell that a visit's status amounts to, if any."""
    word = squeezed(status)
    found = [cell for cell, pattern in WORDS["visit_status"].items() if re.match(pattern, word)]
    return {"attended": found[0]} if found else {}


def code_system(name: str) -> str:
    """Our name for ICD and SNOMED CT, however the source spells them; else the end of the source's name."""
    known = (
        system for system, pattern in WORDS["code_systems"].items() if re.search(pattern, squeezed(name))
    )
    return next(known, name[-40:])


def coded(system: str, code: str) -> tuple[str, str]:
    """With no system given, the code's shape decides. V62.84 fits both ICDs, and in psychiatry is ICD-9."""
    system, code = code_system(system), unicodedata.normalize("NFKC", code)
    # Sites add codes of their own to SNOMED CT, in any shape.
    if system and system not in icd.SHAPES:
        return system, code
    by_shape = ["icd9", "icd10"] if re.match(r"V|E\d{3}\.", code.upper()) else ["icd10", "icd9", "snomed"]
    for each in [system] if system else by_shape:
        # WHO's dagger, asterisk and dash say nothing of the diagnosis.
        if tidy := icd.normalised(each, re.sub(r"[†*+.-]+$", "", code)):
            return each, tidy
    expected = f"the system {system}" if system else "ICD-10, ICD-9 or SNOMED CT. Name its system in a column"
    raise Refusal(f"{quoted(code)} is not the shape of a code in {expected}.")
