"""What the frame around every page shows."""

from functools import cache, partial
from typing import Any

from django.http import HttpRequest

from clinic_app.accounts.models import User
from clinic_app.alerts.selectors import open_alerts, sealed_alerts
from clinic_app.jobs.selectors import workers_stalled


def site_state(request: HttpRequest) -> dict[str, Any]:
    user = getattr(request, "user", None)
    if not isinstance(user, User):
        return {}
    # Callables, so that fragments which show no frame run no queries for it.
    return {
        "can": dict.fromkeys(user.abilities, True),
        "workers_stalled": cache(workers_stalled),
        "alerts_to_see": cache(partial(count_alerts, user)),
    }


def count_alerts(user: User) -> int:
    return open_alerts(user).count() + sealed_alerts(user).count()
