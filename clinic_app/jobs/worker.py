"""One worker process: Celery, with threads that keep its leases, sweep and, in the long lane, beat."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable
from functools import partial

from celery.beat import EmbeddedService, Scheduler
from celery.exceptions import SecurityWarning

from clinic_app.jobs import presence, registry
from clinic_app.jobs.celery import app, failures_logged, queue_of, work, working
from clinic_app.jobs.models import Lane, Worker
from clinic_app.jobs.runner import Runner
from clinic_app.jobs.selectors import due_jobs, open_jobs
from clinic_app.jobs.services import wake_worker

SWEEP_SECONDS = 2


def run_worker(lane: Lane, *, until_idle: bool) -> None:
    app.runner = Runner(lane)
    presence.leave_card()
    repeat(partial(presence.report, lane), presence.REPORT_EVERY.total_seconds())
    repeat(app.runner.renew_leases, SWEEP_SECONDS)
    repeat(partial(sweep, app.runner), SWEEP_SECONDS / 2)
    if until_idle:
        repeat(partial(stop_if_idle, lane), SWEEP_SECONDS)
    if lane == Lane.LONG:
        start_beat()
    # Celery's warning about root is about unpickling messages; ours are JSON.
    warnings.simplefilter("ignore", SecurityWarning)
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    try:
        app.worker_main(["--quiet", "worker", "--pool=solo", f"--queues={queue_of(lane)}", *alone])
    finally:
        with working, failures_logged():
            presence.forget(Worker.objects.filter(name=presence.own_name()))


def start_beat() -> None:
    """As a thread, so that it cannot outlive its worker. Several beats are harmless: see Tick."""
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


def repeat(step: Callable[[], None], seconds: float) -> None:
    def forever() -> None:
        while True:
            with failures_logged():
                step()
            time.sleep(seconds)

    threading.Thread(target=forever, daemon=True).start()


def sweep(runner: Runner) -> None:
    """Makes up for lost messages, retries and dead workers, and for the broker while that is down."""

    def is_neglected() -> bool:
        return not working.locked() and bool(runner.interrupted or due_jobs(runner.lane).exists())

    if is_neglected():
        wake_worker(runner.lane)
        time.sleep(SWEEP_SECONDS)
        if is_neglected():
            work()


def stop_if_idle(lane: Lane) -> None:
    if not open_jobs(lane).exists():
        os.kill(os.getpid(), signal.SIGTERM)
