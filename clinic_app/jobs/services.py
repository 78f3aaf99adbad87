"""Queueing work by name, so that a lower app can start what a higher one does."""

import logging
from collections.abc import Mapping
from functools import partial

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from clinic_app.jobs.models import Job, Lane, Priority

logger = logging.getLogger(__name__)


def enqueue(kind: str, sizes: Mapping[int, int], priority: Priority) -> None:
    """Adds a job for each subject id in `sizes`. Call it in the transaction that makes the work necessary."""
    Job.objects.filter(kind=kind, subject_id__in=sizes, failed=True).delete()
    Job.objects.bulk_create(
        Job(kind=kind, subject_id=subject_id, size=size, priority=priority)
        for subject_id, size in sizes.items()
    )
    transaction.on_commit(partial(wake_worker, Lane.of(priority)))


def retry_failed(jobs: QuerySet[Job]) -> int:
    return jobs.filter(failed=True).update(failed=False, attempts=0, error="", due_at=timezone.now())


def wake_worker(lane: Lane) -> None:
    # Imported here because Celery is slow to import, and `analyze` never queues anything.
    from clinic_app.jobs.celery import queue_of, work

    try:
        work.apply_async(queue=queue_of(lane), retry=False)
    except Exception as error:
        logger.warning("The broker is unreachable (%s); jobs wait for a sweep.", type(error).__name__)
