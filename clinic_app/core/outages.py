"""Telling trouble with the servers, which passes, from a fault in the work itself."""

import errno
from collections.abc import Iterator

from django.db import InterfaceError, OperationalError

NO_ROOM = "The server's disk is full or cannot be written"
NO_DATABASE = "The database cannot be reached"
BUSY = "The database is too busy"

FULL_DISK_ERRNOS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS}
# How SQLite's error names and Postgres's SQLSTATEs begin. The first that fits decides.
DATABASE_CODES = {
    NO_ROOM: ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "53100", "58030"),
    BUSY: ("SQLITE_BUSY", "40001", "40P01", "53", "55P03"),
    NO_DATABASE: ("SQLITE_CANTOPEN", "08", "57P"),
}


class Outage(Exception):
    """Work cannot go on until an operator mends something. The message says what, and quotes no record."""


def outage_behind(error: BaseException | None) -> str:
    """The cause in words, or nothing if `error` is not due to an outage."""
    for cause in chain_of(error):
        if isinstance(cause, Outage):
            return str(cause).rstrip(".")
        if isinstance(cause, OSError) and cause.errno in FULL_DISK_ERRNOS:
            return NO_ROOM
        for words, starts in DATABASE_CODES.items():
            if database_code(cause).startswith(starts):
                return words
        # Postgres gives a code for whatever it refuses, so this came from losing it.
        if isinstance(cause, OperationalError | InterfaceError) and not database_code(cause.__cause__):
            return NO_DATABASE
    return ""


def database_code(error: BaseException | None) -> str:
    return getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None) or ""


def chain_of(error: BaseException | None) -> Iterator[BaseException]:
    """The first thing that went wrong comes first: the rest is often only a failed rollback."""
    chain: list[BaseException] = []
    while error and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return reversed(chain)
