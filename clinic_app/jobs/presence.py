"""Which workers are there, and whether they have this machine's key and storage."""

import os
import socket
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from clinic_app.jobs.models import Lane, Worker

REPORT_EVERY = timedelta(seconds=10)
GONE_AFTER = 3 * REPORT_EVERY
CARDS = "workers"


def own_name() -> str:
    return f"{socket.gethostname()}-{os.getpid()}"


def refusal_name(lane: Lane) -> str:
    """One for all the tries of a worker that is started again and again."""
    return f"{socket.gethostname()}-{lane}"


def report(lane: Lane) -> None:
    Worker.objects.update_or_create(name=own_name(), defaults={"lane": lane, "seen_at": timezone.now()})
    Worker.objects.filter(name=refusal_name(lane)).delete()


def report_refusal(lane: Lane, refusal: str) -> None:
    values = {"lane": lane, "seen_at": timezone.now(), "refusal": refusal[:300]}
    Worker.objects.update_or_create(name=refusal_name(lane), defaults=values)


def leave_card() -> None:
    """A file by which another machine can tell that it shares this worker's storage and secret key."""
    card = card_of(own_name())
    with suppress(OSError):  # Its absence is the report.
        card.parent.mkdir(parents=True, exist_ok=True)
        card.write_text(key_mark())


def forget(workers: QuerySet[Worker]) -> None:
    for worker in workers:
        worker_card = card_of(worker.name)
        worker.delete()
        worker_card.unlink(missing_ok=True)


def recent_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gt=timezone.now() - GONE_AFTER).order_by("name")


def mismatch_with(worker: Worker) -> str:
    try:
        has_our_key = card_of(worker.name).read_text() == key_mark()
    except OSError:
        return f"Worker {worker} does not write to this machine's {settings.MEDIA_ROOT} (MINDCHART_FILES)."
    return "" if has_our_key else f"Worker {worker} has another secret key (MINDCHART_SECRET_KEY)."


def card_of(name: str) -> Path:
    return Path(settings.MEDIA_ROOT, CARDS, name)


def key_mark() -> str:
    return salted_hmac("mindchart.worker", "", algorithm="sha256").hexdigest()[:8]
