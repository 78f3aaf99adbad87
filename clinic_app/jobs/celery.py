"""The Celery app. Its messages carry no work: they tell a worker to look at the Job table."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from celery import Celery, signals
from celery.worker import state
from django.conf import settings
from django.db import close_old_connections

from clinic_app.jobs import registry
from clinic_app.jobs.models import Lane
from clinic_app.jobs.services import enqueue_recurring

logger = logging.getLogger(__name__)
working = threading.Lock()

app = Celery("mindchart", fixups=[])
app.conf.update(
    task_ignore_result=True,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
)
if settings.BROKER_URL:
    # A save must not hang on a broker that is down.
    app.conf.broker_url = settings.BROKER_URL
    app.conf.broker_transport_options = {"socket_connect_timeout": 1, "socket_timeout": 5, "max_retries": 0}
else:
    app.conf.broker_url = "filesystem://localhost"
    app.conf.broker_transport = "clinic_app.jobs.folder_broker:Transport"
    app.conf.broker_transport_options = {
        "data_folder_in": str(settings.BROKER_FOLDER),
        "data_folder_out": str(settings.BROKER_FOLDER),
        "polling_interval": 0.05,
    }


def queue_of(lane: Lane) -> str:
    return f"mindchart-{lane}"


@app.task(name="work")
def work() -> None:
    # The sweep calls this too, when the broker does not deliver.
    with working, failures_logged():
        while state.should_stop is None and app.runner.run_next_batch():
            pass


@app.task(name="tick")
def tick(kind: str) -> None:
    """Sent by beat."""
    with failures_logged():
        enqueue_recurring(kind, registry.intervals[kind])


@contextmanager
def failures_logged() -> Iterator[None]:
    """Celery's own report would quote the exception's message. Drops a connection that has been lost."""
    try:
        close_old_connections()
        yield
    except Exception:
        logger.exception("The job table cannot be used")


@signals.setup_logging.connect
def keep_django_logging(**_: Any) -> None:
    """With a receiver connected, Celery leaves the logging settings alone."""
