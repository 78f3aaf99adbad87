from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from clinic_app.jobs.models import Job, Lane, Priority, Pulse

# Longer than the gap between a working worker's pulses.
PATIENCE = timedelta(seconds=6)


def due_jobs(lane: Lane) -> QuerySet[Job]:
    in_lane = Q(priority=Priority.LONG) if lane == Lane.LONG else Q(priority__lt=Priority.LONG)
    return Job.objects.filter(in_lane, failed=False, due_at__lte=timezone.now()).order_by("priority", "id")


def workers_stalled(lane: Lane = Lane.NOTES) -> bool:
    """Whether work is waiting that no worker is getting to, be the worker or the broker down."""
    cutoff = timezone.now() - PATIENCE
    working = Pulse.objects.filter(lane=lane, at__gt=cutoff)
    return not working.exists() and due_jobs(lane).filter(due_at__lt=cutoff).exists()
