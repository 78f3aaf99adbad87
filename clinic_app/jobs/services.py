"""Queueing work by name, so that a lower app can start what a higher one does."""

import logging
from collections.abc import Mapping
from datetime import timedelta
from functools import partial

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from clinic_app.jobs.models import Job, Lane, Priority, Tick

# As a share of the interval. A tick that was handled late must not make the next one seem early.
EARLIEST_TICK = 0.8

logger = logging.getLogger(__name__)


def enqueue(kind: str, sizes: Mapping[int, int], priority: Priority) -> None:
    """Adds a job for each subject id in `sizes`. Call it in the transaction that makes the work necessary."""
    Job.objects.filter(kind=kind, subject_id__in=sizes, failed=True).delete()
    Job.objects.bulk_create(
        Job(kind=kind, subject_id=subject_id, size=size, priority=priority)
        for subject_id, size in sizes.items()
    )
    transaction.on_commit(partial(wake_worker, Lane.of(priority)))


@transaction.atomic
def enqueue_recurring(kind: str, interval: timedelta) -> None:
    """Once an interval, however many beats ask, and not while the last one is unfinished."""
    now = timezone.now()
    _, is_first = Tick.objects.get_or_create(kind=kind, defaults={"at": now})
    is_due = is_first or Tick.objects.filter(kind=kind, at__lte=now - interval * EARLIEST_TICK).update(at=now)
    if is_due and not Job.objects.filter(kind=kind, subject_id=0, failed=False).exists():
        enqueue(kind, {0: 0}, Priority.LONG)


def forgive_attempts(kind: str, subject_id: int) -> None:
    """For a job that has stored some of its work: whatever stopped it, it is not going in circles."""
    Job.objects.filter(kind=kind, subject_id=subject_id, attempts__gt=1, failed=False).update(attempts=1)


def retry_failed(jobs: QuerySet[Job]) -> int:
    return jobs.filter(failed=True).update(failed=False, attempts=0, error="", due_at=timezone.now())


def wake_worker(lane: Lane) -> None:
    # Imported here because Celery is slow to import, and `analyze` never queues anything.
    from clinic_app.jobs.celery import queue_of, work

    try:
        work.apply_async(queue=queue_of(lane), retry=False)
    except Exception as error:
        logger.warning("The broker is unreachable (%s); jobs wait for a sweep.", type(error).__name__)
