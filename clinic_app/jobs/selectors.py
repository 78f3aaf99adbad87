from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from clinic_app.jobs.models import Job, Lane, Pulse

# Longer than the gap between a working worker's pulses.
PATIENCE = timedelta(seconds=6)
# The training worker may be started only once there is work for it.
TRAINING_PATIENCE = timedelta(seconds=60)


def open_jobs(lane: Lane) -> QuerySet[Job]:
    """Waiting or running."""
    first, last = min(lane.priorities), max(lane.priorities)
    return Job.objects.filter(priority__range=(first, last), failed=False)


def due_jobs(lane: Lane) -> QuerySet[Job]:
    return open_jobs(lane).filter(due_at__lte=timezone.now()).order_by("priority", "id")


def workers_stalled(lane: Lane = Lane.NOTES) -> bool:
    """Whether work is waiting that no worker is getting done, because none runs or because of an outage."""
    cutoff = timezone.now() - (TRAINING_PATIENCE if lane == Lane.TRAINING else PATIENCE)
    working = Pulse.objects.filter(lane=lane, at__gt=cutoff)
    return not working.exists() and open_jobs(lane).filter(Q(due_at__lt=cutoff) | ~Q(outage="")).exists()
