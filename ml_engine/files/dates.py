"""Dates as spreadsheets, databases and people write them. Day and month order is never guessed."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta, tzinfo
from enum import StrEnum

from dateutil import parser, tz

NUMERIC = re.compile(r"(\d{1,2})[./ -](\d{1,2})[./ -](\d{4}|\d{2})(?!\d)(.*)", re.ASCII)
YEAR_FIRST = re.compile(r"\d{4}[./-]\d{1,2}[./-]\d{1,2}(?!\d)|\d{8}(\d{4}|\d{6})?$", re.ASCII)
PARTIAL = re.compile(r"(\d{4})(?:-(\d{2}))?", re.ASCII)
SERIAL = re.compile(r"\d{5}([.,]\d+)?", re.ASCII)
# SAS writes 15JAN2024:10:30:00, and Oracle 15-JAN-24 10.30.00.000000 AM.
ODD_TIME = re.compile(r"^(\d\d-?[A-Za-z]{3}-?\d{2,4})[: ](\d\d)[.:](\d\d)[.:](\d\d)", re.ASCII)
SERIAL_ZERO = date(1899, 12, 30)
YEARS = range(1850, 2300)
HOURS_FROM_UTC = {"BST": 1, "CET": 1, "CEST": 2, "EST": -5, "EDT": -4, "PST": -8, "PDT": -7}


class Order(StrEnum):
    DAY_FIRST = "dmy"
    MONTH_FIRST = "mdy"


class OrderNeeded(Exception):
    """The date is like 03/04/2024, and no order was given."""


def orders_possible(text: str) -> set[Order]:
    """Empty for a date that does not depend on the order, or that neither order can read."""
    if not (match := NUMERIC.match(text)) or int(match[1]) == int(match[2]):
        return set()
    first, second = int(match[1]), int(match[2])
    fits = {Order.DAY_FIRST: (first, second), Order.MONTH_FIRST: (second, first)}
    return {order for order, (day, month) in fits.items() if 1 <= day <= 31 and 1 <= month <= 12}


def partial_date(text: str) -> date | None:
    """The first day of "1970" or "1970-05"."""
    match = PARTIAL.fullmatch(text)
    return date(int(match[1]), int(match[2] or 1), 1) if match and int(match[1]) in YEARS else None


def moment_in(text: str, order: Order | None, last_year: int) -> datetime:
    """A two-digit year is taken as `last_year` or before. Raises ValueError for what is not a whole date."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = freely_written(text, order, last_year)
    if moment.year not in YEARS:
        raise ValueError(text)
    return moment


def day_of(moment: datetime, zone: tzinfo) -> date:
    """The day in `zone`. Midnight is how systems write a plain date, so it is never moved."""
    return (moment.astimezone(zone) if moment.tzinfo and moment.time() != time.min else moment).date()


def freely_written(text: str, order: Order | None, last_year: int) -> datetime:
    if SERIAL.fullmatch(text):
        return datetime.combine(SERIAL_ZERO, time.min) + timedelta(float(text.replace(",", ".")))
    text = ODD_TIME.sub(r"\1 \2:\3:\4", text)
    if match := NUMERIC.match(text):
        if order is None and orders_possible(text):
            raise OrderNeeded
        day, month = (match[2], match[1]) if order == Order.MONTH_FIRST else (match[1], match[2])
        year = int(match[3]) if len(match[3]) == 4 else last_year - (last_year - int(match[3])) % 100
        text = f"{year:04}-{month:0>2}-{day:0>2}{match[4]}"
    elif not YEAR_FIRST.match(text) and not re.search("[A-Za-z]{3}", text):
        raise ValueError(text)
    with suppress(OverflowError):
        # dateutil fills what is missing from its default, so two defaults show whether anything was.
        one, other = (parser.parse(text, default=each, tzinfos=zone_named) for each in DEFAULTS)
        swapped = YEAR_FIRST.match(text) and one.month != month_written(text)
        if one == other and not swapped:
            short_year = str(one.year) not in text and one.year > last_year
            return one.replace(year=one.year - 100) if short_year else one
    raise ValueError(text)


DEFAULTS = [datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2004-03-03")]


def month_written(text: str) -> int:
    return int(text[4:6] if text[:8].isdigit() else re.split(r"\D", text)[1])


def zone_named(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is None and name:
        if name not in HOURS_FROM_UTC:
            raise ValueError(name)
        offset = HOURS_FROM_UTC[name] * 3600
    return None if offset is None else tz.tzoffset(name, offset)
