"""The state of background work, in counts and ages. It holds nothing about any patient."""

import shutil
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db.models import Count, Max, Min, Q, Sum
from django.utils import timezone

from clinic_app.jobs.models import Completion, Job, Lane, Priority
from clinic_app.jobs.presence import recent_workers
from clinic_app.jobs.selectors import workers_stalled

RATE_MINUTES = 5
LITTLE_ROOM_BYTES = 1 << 30
LANE_WORK = {
    Lane.NOTES: "Reading notes",
    Lane.LONG: "Imports, weekly lists and upkeep",
    Lane.TRAINING: "Training models",
}


@dataclass
class Queue:
    """The jobs of one priority. A backlog that is days old is no alarm; a typed note a minute old is."""

    priority: str
    waiting: int = 0
    failed: int = 0
    oldest_seconds: int = 0


@dataclass
class LaneStatus:
    lane: Lane
    queues: list[Queue]
    workers: int
    is_stalled: bool
    done_a_minute: float
    done_in_a_day: int
    troubles: list[str] = field(default_factory=list)

    @property
    def work(self) -> str:
        return LANE_WORK[self.lane]

    @property
    def waiting(self) -> int:
        return sum(queue.waiting for queue in self.queues)

    @property
    def failed(self) -> int:
        return sum(queue.failed for queue in self.queues)

    @property
    def oldest_seconds(self) -> int:
        return max(queue.oldest_seconds for queue in self.queues)

    @property
    def seconds_left(self) -> int | None:
        """Only notes take much the same time each."""
        is_foreseeable = self.lane == Lane.NOTES and self.done_a_minute and not self.is_stalled
        return round(60 * self.waiting / self.done_a_minute) if is_foreseeable else None


@dataclass
class Status:
    lanes: list[LaneStatus]
    free_bytes: int

    @property
    def troubles(self) -> list[str]:
        """What keeps work from being done, or soon will."""
        found = [f"{lane.work}: {trouble}" for lane in self.lanes for trouble in lane.troubles]
        if self.free_bytes < LITTLE_ROOM_BYTES:
            found.append(f"The disk is nearly full: {self.free_bytes >> 20} MB is free.")
        return found

    @property
    def failed(self) -> int:
        return sum(lane.failed for lane in self.lanes)


def current_status() -> Status:
    now, is_open = timezone.now(), Q(failed=False)
    counted = Job.objects.values("priority").annotate(
        waiting=Count("pk", filter=is_open),
        given_up=Count("pk", filter=~is_open),
        oldest=Min("created_at", filter=is_open),
        cause=Max("outage", filter=is_open),
    )
    rows = {row["priority"]: row for row in counted}
    workers = list(recent_workers())

    def queue_of(priority: Priority) -> Queue:
        if not (row := rows.get(priority)):
            return Queue(priority.name.lower())
        age = max(now - (row["oldest"] or now), timedelta())
        return Queue(priority.name.lower(), row["waiting"], row["given_up"], int(age.total_seconds()))

    def status_of(lane: Lane) -> LaneStatus:
        running = sum(each.lane == lane and not each.refusal for each in workers)
        is_stalled = workers_stalled(lane)
        causes = {rows[each]["cause"] for each in lane.priorities if each in rows}
        troubles = [f"{cause}." for cause in sorted(filter(None, causes))]
        troubles += [f"Worker {w} cannot start. {w.refusal}" for w in workers if w.lane == lane and w.refusal]
        # The trainer may be started only when it is needed.
        if not troubles and (is_stalled or (not running and lane != Lane.TRAINING)):
            troubles.append(f"No worker is at work. Start one with: mindchart worker --lane {lane}")
        rate = done_within(lane, timedelta(minutes=RATE_MINUTES)) / RATE_MINUTES
        queues = [queue_of(each) for each in lane.priorities]
        return LaneStatus(lane, queues, running, is_stalled, rate, done_within(lane, timedelta(1)), troubles)

    return Status([status_of(lane) for lane in Lane], free_bytes())


def done_within(lane: Lane, period: timedelta) -> int:
    lately = Completion.objects.filter(lane=lane, at__gt=timezone.now() - period)
    return lately.aggregate(done=Sum("jobs", default=0))["done"]


def free_bytes() -> int:
    folders = (settings.HOME, Path(settings.MEDIA_ROOT))
    return min(shutil.disk_usage(folder).free for folder in folders if folder.exists())
