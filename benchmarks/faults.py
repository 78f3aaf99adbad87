"""Brings about each fault at full length, with real processes and people at work, and checks what was kept.

    python -m benchmarks.faults [--small-disk FOLDER] [TRIAL...]

It starts a Postgres and a Redis of its own, and touches no configured database. It fails at the first loss.
"""

import argparse
import json
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from tests.faults import trials
from tests.faults.clinic import Clinic
from tests.faults.servers import Postgres, Redis
from tests.journeys.live import EMBEDDED

KILLS, IMPORTED_ROWS = 20, 60_000
LARGEST_SMALL_DISK = 512 << 20
# Longer than a lease, and than a job's attempts would last.
OUTAGE_SECONDS = 20


class Bench(ExitStack):
    """Gives each trial a new clinic."""

    def __init__(self, small_disk: Path | None) -> None:
        super().__init__()
        self.small_disk = small_disk

    def folder(self, within: Path | None = None) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory(dir=within)))

    def embedded(self, within: Path | None = None) -> Clinic:
        return self.enter_context(Clinic(self.folder(within), **EMBEDDED)).open()

    def on_servers(self, *more_lanes: str, within: Path | None = None) -> tuple[Clinic, Postgres, Redis]:
        postgres, redis = self.enter_context(Postgres(within)), self.enter_context(Redis())
        clinic = Clinic(self.folder(), DATABASE_URL=postgres.url, CELERY_BROKER_URL=redis.url)
        self.enter_context(clinic).open(["notes", "long", *more_lanes])
        return clinic, postgres, redis

    def kill_workers(self) -> Any:
        clinic, _, _ = self.on_servers()
        return trials.killed_workers(clinic, KILLS, IMPORTED_ROWS, wait_for_leases=True)

    def restart_postgres(self) -> Any:
        clinic, postgres, _ = self.on_servers()
        return trials.restarted_postgres(clinic, postgres, times=3, seconds_down=OUTAGE_SECONDS)

    def empty_redis(self) -> Any:
        clinic, _, redis = self.on_servers()
        figures = trials.emptied_redis(clinic, redis, times=20)
        trials.assert_beat_goes_on(clinic)
        return figures

    def full_disk(self) -> Any:
        clinic = self.embedded(self.small_disk)
        full = filled(self.small_disk) if self.small_disk else trials.no_file_may_grow(clinic)
        return trials.full_disk(clinic, full, OUTAGE_SECONDS)

    def full_disk_under_postgres(self) -> Any:
        if not self.small_disk:
            return "Needs --small-disk."
        clinic, postgres, _ = self.on_servers(within=self.small_disk)
        # Postgres stops if its log cannot grow, and then has to be started again.
        return trials.full_disk(clinic, filled(self.small_disk), OUTAGE_SECONDS, after=postgres.start)

    def corrupt_site_model(self) -> Any:
        return trials.corrupt_site_model(self.embedded(), OUTAGE_SECONDS)

    def corrupt_shipped_model(self) -> Any:
        return trials.corrupt_shipped_model(self.embedded())

    def two_beats(self) -> Any:
        clinic, _, _ = self.on_servers("long")
        return trials.two_beats(clinic, since=time.monotonic(), intervals=8)

    def ten_writers(self) -> Any:
        return trials.many_writers(self.embedded(), rounds=30)


TRIALS: dict[str, Callable[[Bench], Any]] = {
    trial.__name__: trial
    for trial in (
        Bench.kill_workers,
        Bench.restart_postgres,
        Bench.empty_redis,
        Bench.full_disk,
        Bench.full_disk_under_postgres,
        Bench.corrupt_site_model,
        Bench.corrupt_shipped_model,
        Bench.two_beats,
        Bench.ten_writers,
    )
}


@contextmanager
def filled(disk: Path) -> Iterator[None]:
    with tempfile.TemporaryFile(dir=disk, buffering=0) as ballast:
        with suppress(OSError):
            while True:
                ballast.write(bytes(1 << 16))
        yield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="TRIAL", help=", ".join(TRIALS))
    parser.add_argument(
        "--small-disk",
        type=Path,
        help="A file system of about 256 MB, such as a tmpfs, made to be filled.\n"
        "Without it, a limit on the size of files stands in for a full disk.",
    )
    options = parser.parse_args()
    if unknown := set(options.names) - TRIALS.keys():
        parser.error(f"There is no trial named {unknown.pop()}.")
    if options.small_disk and shutil.disk_usage(options.small_disk).total > LARGEST_SMALL_DISK:
        parser.error(f"{options.small_disk} is too large to have been made for filling.")
    for name in options.names or TRIALS:
        print(f"{name}...", file=sys.stderr)
        with Bench(options.small_disk) as bench:
            print(json.dumps({name: TRIALS[name](bench)}), flush=True)


if __name__ == "__main__":
    main()
