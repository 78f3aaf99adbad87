"""The status for monitoring systems, as JSON and in Prometheus's text format."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import wraps

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe

from clinic_app.accounts.guard import guard
from clinic_app.accounts.roles import Can
from clinic_app.operations.status import RATE_MINUTES, Status, current_status

View = Callable[[HttpRequest], HttpResponse]

QUEUE_GAUGES = {
    "jobs_waiting": ("waiting", "Jobs that are waiting or running."),
    "jobs_failed": ("failed", "Jobs that were given up, until they are tried again."),
    "queue_age_seconds": ("oldest_seconds", "Age of the oldest job that is waiting or running."),
}
LANE_GAUGES = {
    "workers": ("workers", "Workers that have reported lately."),
    "stalled": ("is_stalled", "1 while work is waiting and none is getting done."),
    "jobs_per_minute": (
        "done_a_minute",
        f"Over {RATE_MINUTES} minutes. In the notes lane, the analysis rate.",
    ),
}


def for_monitors(view: View) -> View:
    """Open to whoever sends MINDCHART_METRICS_TOKEN, and otherwise to administrators alone."""
    view = require_safe(view)
    guarded = guard(Can.ADMINISTER)(view)

    @wraps(guarded)
    def either(request: HttpRequest) -> HttpResponse:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return guarded(request)
        if settings.METRICS_TOKEN and constant_time_compare(token, settings.METRICS_TOKEN):
            return view(request)
        refusal = {"detail": "That is not this server's MINDCHART_METRICS_TOKEN."}
        return JsonResponse(refusal, status=401, headers={"WWW-Authenticate": "Bearer"})

    return either


@for_monitors
def health_in_detail(request: HttpRequest) -> HttpResponse:
    status = current_status()
    report = {"status": "degraded" if status.troubles else "ok", "troubles": status.troubles}
    return JsonResponse(report | asdict(status), status=503 if status.troubles else 200)


@for_monitors
def metrics(request: HttpRequest) -> HttpResponse:
    return HttpResponse(gauges(current_status()), content_type="text/plain; version=0.0.4; charset=utf-8")


def gauges(status: Status) -> str:
    lanes = {f'{{lane="{each.lane}"}}': each for each in status.lanes}
    queues = {
        f'{{lane="{each.lane}",priority="{queue.priority}"}}': queue
        for each in status.lanes
        for queue in each.queues
    }
    lines = [
        *gauge("troubles", "How many things need an operator.", {"": len(status.troubles)}),
        *gauge(
            "disk_free_bytes", "In the data folder or storage, whichever has less.", {"": status.free_bytes}
        ),
    ]
    for definitions, subjects in ((QUEUE_GAUGES, queues), (LANE_GAUGES, lanes)):
        for name, (attribute, meaning) in definitions.items():
            lines += gauge(
                name, meaning, {labels: getattr(each, attribute) for labels, each in subjects.items()}
            )
    return "".join(f"{line}\n" for line in lines)


def gauge(name: str, meaning: str, samples: dict[str, float]) -> Iterator[str]:
    yield f"# HELP mindchart_{name} {meaning}"
    yield f"# TYPE mindchart_{name} gauge"
    yield from (f"mindchart_{name}{labels} {value:.15g}" for labels, value in samples.items())
