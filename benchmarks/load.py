"""Times a large clinic under load, through real gunicorn and a real worker.

    python -m benchmarks.pages --patients 100000
    python -m benchmarks.load

It uses the synthetic clinic that benchmarks.pages left in the configured database, and adds notes to it.
First, clinicians work at once. Each, in one team, goes from home to a search, a chart and a note, then
writes a note or opens the crisis list, pausing after each page. Their pages poll as a browser's would.
Then notes are typed, one at a time, while the worker reads a backfill.
"""

import argparse
import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from clinic_app.config.cli import set_up_django
from clinic_app.config.serving import LOOPBACK, PYTHON, WebServer


@contextmanager
def running_site(processes: int, workers: int) -> Iterator[int]:
    with socket.create_server((LOOPBACK, 0)) as probe:
        server = WebServer(LOOPBACK, probe.getsockname()[1], processes=processes)
    commands = [server.command, *[[*PYTHON, "clinic_app", "worker"]] * workers]
    children = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    try:
        while not server.is_serving():
            if any(child.poll() is not None for child in children):
                sys.exit("The site did not start.")
            time.sleep(0.2)
        yield server.port
    finally:
        for child in children:
            child.terminate()
        for child in children:
            child.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("--clinicians", type=int, default=50)
    add("--think", type=float, default=5, help="Mean seconds between pages, from half of it to 1.5 times.")
    add("--seconds", type=float, default=120, help="How long they work; 0 to leave that out.")
    add("--backfill", type=int, default=100_000, help="Notes in the backfill; 0 to leave that out.")
    add("--typed", type=int, default=40, help="Notes typed during the backfill.")
    add("--processes", type=int, default=2, help="gunicorn's.")
    add("--workers", type=int, default=1)
    options = parser.parse_args()
    set_up_django()
    from benchmarks import clinicians, load_scenes
    from clinic_app.records.models import Patient

    if not Patient.objects.exists() or Patient.objects.filter(synthetic=False).exists():
        sys.exit("The database must hold the clinic that benchmarks.pages builds, and no real patient.")
    figures: dict[str, object] = {"patients": Patient.objects.count()}
    with running_site(options.processes, options.workers) as port:
        staff = clinicians.sign_in(max(options.clinicians, 1), port)
        load_scenes.warm_up(staff)
        if options.seconds:
            figures["at_once"] = load_scenes.work_at_once(staff, options.think, options.seconds)
        if options.backfill:
            figures["during_backfill"] = load_scenes.type_during_backfill(
                staff[0], options.backfill, options.typed
            )
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
