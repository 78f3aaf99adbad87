"""One worker process: Celery, with a sweep beside it and, in the long lane, beat."""

import logging
import os
import signal
import threading
import time
import warnings

from celery.beat import EmbeddedService, Scheduler
from celery.exceptions import SecurityWarning
from django.db import close_old_connections

from clinic_app.jobs import registry
from clinic_app.jobs.celery import app, queue_of
from clinic_app.jobs.models import Lane
from clinic_app.jobs.runner import Runner
from clinic_app.jobs.selectors import due_jobs, open_jobs
from clinic_app.jobs.services import wake_worker

SWEEP_SECONDS = 2
logger = logging.getLogger(__name__)


def run_worker(lane: Lane, *, until_idle: bool) -> None:
    app.runner = Runner(lane)
    threading.Thread(target=sweep_forever, args=[app.runner, until_idle], name="sweep", daemon=True).start()
    if lane == Lane.LONG:
        start_beat()
    # Celery's warning about root is about unpickling messages; ours are JSON.
    warnings.simplefilter("ignore", SecurityWarning)
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.worker_main(["--quiet", "worker", "--pool=solo", f"--queues={queue_of(lane)}", *alone])


def start_beat() -> None:
    """As a thread, so that it cannot outlive its worker. Several beats are harmless: ticks are idempotent."""
    app.conf.beat_schedule = {
        kind: {
            "task": "tick",
            "args": [kind],
            "schedule": interval,
            "options": {"queue": queue_of(Lane.LONG), "expires": interval.total_seconds()},
        }
        for kind, interval in registry.intervals.items()
    }
    EmbeddedService(app, thread=True, scheduler_cls=Scheduler).start()


def sweep_forever(runner: Runner, until_idle: bool) -> None:
    """Keeps this worker's leases alive, and makes up for lost messages, retries and dead workers."""
    while True:
        try:
            close_old_connections()
            runner.renew_leases()
            if not runner.held and due_jobs(runner.lane).exists():
                wake_worker(runner.lane)
            if until_idle and not open_jobs(runner.lane).exists():
                os.kill(os.getpid(), signal.SIGTERM)
        except Exception:
            logger.exception("The sweep failed")
        time.sleep(SWEEP_SECONDS)
