"""The engine counts in days since 1 January 1970."""

from datetime import date, timedelta

WEEK = 7
HORIZON = 4 * WEEK
JUST_DISCHARGED = 2 * WEEK
# The end of whatever has not ended. It is later than any date.
OPEN = 3_000_000
EPOCH = date(1970, 1, 1)
A_SUNDAY = 3


def day_of(when: date) -> int:
    return (when - EPOCH).days


def date_of(day: int) -> date:
    return EPOCH + timedelta(int(day))
