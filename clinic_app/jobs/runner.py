"""Taking jobs from the table and running them. A job can run twice, so handlers must be idempotent."""

import logging
import time
from datetime import timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from clinic_app.core.outages import outage_behind
from clinic_app.jobs import registry
from clinic_app.jobs.models import Completion, Job, Lane, Priority, Pulse
from clinic_app.jobs.selectors import due_jobs

LEASE = timedelta(seconds=15)
RETRY_DELAY = timedelta(seconds=2)
MAX_ATTEMPTS = 4
# A batch is all that a typed note waits behind bulk work. Where reading is slow, batches shrink to this time.
BATCH_SECONDS = 0.7
BATCH_JOBS = 128
BATCH_SIZE = 120_000
SMALLEST_BATCH_SIZE = 10_000

logger = logging.getLogger(__name__)


class Runner:
    def __init__(self, lane: Lane) -> None:
        self.lane = lane
        self.held: list[Job] = []
        self.batch_size = BATCH_SIZE
        # Jobs that an outage interrupted, until the table can be told so.
        self.interrupted: list[Job] = []
        self.outage = ""

    def run_next_batch(self) -> bool:
        """Runs the most urgent batch. False if nothing was due, or an outage stopped it."""
        self.put_off_interrupted()
        batch = self.held = claim_batch(self.lane, self.batch_size)
        if not batch:
            return False
        try:
            started = time.perf_counter()
            run(batch)
            self.fit_batch_size(sum(job.size for job in batch), time.perf_counter() - started)
            return True
        except Exception as error:
            if not (outage := outage_behind(error)):
                raise
            logger.error("%s. Jobs wait until that is mended.", outage)
            self.interrupted, self.outage = batch, outage
        finally:
            self.held = []
        self.put_off_interrupted()
        return False

    def fit_batch_size(self, size: int, seconds: float) -> None:
        if size >= SMALLEST_BATCH_SIZE / 2:  # A smaller one's time is mostly overhead.
            self.batch_size = min(max(int(size * BATCH_SECONDS / seconds), SMALLEST_BATCH_SIZE), BATCH_SIZE)

    def put_off_interrupted(self) -> None:
        """An outage is not the job's fault, so it costs no attempt, however long it lasts."""
        if batch := self.interrupted:
            # Long jobs differ, so one that is held up leaves time for those behind it.
            delay = RETRY_DELAY if self.lane == Lane.NOTES else LEASE
            not_taken_over = rows_of(batch).filter(attempts=batch[0].attempts + 1)
            not_taken_over.update(
                attempts=batch[0].attempts, outage=self.outage[:300], due_at=timezone.now() + delay
            )
            self.interrupted = []

    def renew_leases(self) -> None:
        if held := self.held:
            rows_of(held).update(due_at=timezone.now() + LEASE)
            record_pulse(self.lane)


@transaction.atomic
def claim_batch(lane: Lane, most: int = BATCH_SIZE) -> list[Job]:
    batch = leading_batch(list(due_jobs(lane).select_for_update(skip_locked=True)[:BATCH_JOBS]), most)
    if batch:
        rows_of(batch).update(due_at=timezone.now() + LEASE, attempts=F("attempts") + 1)
    return batch


def leading_batch(queue: list[Job], most: int) -> list[Job]:
    """A job that was tried before runs alone: it may be the one that killed its worker."""
    if not queue or queue[0].attempts or queue[0].priority >= Priority.LONG:
        return queue[:1]
    first, *rest = queue
    batch, size = [first], first.size
    for job in rest:
        size += job.size
        if size > most or (job.kind, job.priority, job.attempts) != (first.kind, first.priority, 0):
            break
        batch.append(job)
    return batch


def run(batch: list[Job]) -> None:
    first = batch[0]
    if first.attempts >= MAX_ATTEMPTS:
        rows_of(batch).update(failed=True, error=first.error or "The worker stopped")
        return
    try:
        registry.handlers[first.kind]([job.subject_id for job in batch])
    except Exception as error:
        if outage_behind(error):
            raise
        if len(batch) > 1:
            for job in batch:
                run([job])
        else:
            record_failure(first, error)
    else:
        finish(batch)


@transaction.atomic
def finish(batch: list[Job]) -> None:
    lane = Lane.of(batch[0].priority)
    done, _ = rows_of(batch).delete()
    Completion.objects.create(lane=lane, jobs=done)
    record_pulse(lane)


def record_failure(job: Job, error: Exception) -> None:
    logger.error("Job %s failed", job, exc_info=error)
    rows_of([job]).update(
        error=type(error).__name__,
        outage="",
        failed=job.attempts + 1 >= MAX_ATTEMPTS,
        due_at=timezone.now() + RETRY_DELAY,
    )


def record_pulse(lane: Lane) -> None:
    Pulse.objects.bulk_create(
        [Pulse(lane=lane, at=timezone.now())],
        update_conflicts=True,
        update_fields=["at"],
        unique_fields=["lane"],
    )


def rows_of(jobs: list[Job]) -> QuerySet[Job]:
    return Job.objects.filter(pk__in=[job.pk for job in jobs])
