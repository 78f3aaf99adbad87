from datetime import timedelta

from django.utils import timezone

from clinic_app.jobs import presence
from clinic_app.jobs.models import Completion, Worker
from clinic_app.jobs.registry import handles


@handles("forget_old_activity", every=timedelta(hours=1))
def forget_old_activity(_: list[int]) -> None:
    yesterday = timezone.now() - timedelta(days=1)
    Completion.objects.filter(at__lt=yesterday).delete()
    presence.forget(Worker.objects.filter(seen_at__lt=yesterday))
