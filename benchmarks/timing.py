"""The clocks that benchmarks share."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from django.db import connection


def cpu_seconds_with_postgres() -> float:
    """Of this process, and of its Postgres backend if that is on this Linux machine.

    With parallel queries off, the backend does all of the database's work.
    """
    seconds = time.process_time()
    if connection.vendor == "postgresql":
        connection.ensure_connection()
        with suppress(OSError):
            backend = Path(f"/proc/{connection.connection.info.backend_pid}/schedstat")
            seconds += int(backend.read_text().split()[0]) / 1e9
    return seconds


def timed(work: Callable[[], object], cpu_clock: Callable[[], float] = time.process_time) -> dict[str, float]:
    wall, cpu = time.perf_counter(), cpu_clock()
    work()
    return {"wall_s": round(time.perf_counter() - wall, 3), "cpu_s": round(cpu_clock() - cpu, 3)}
