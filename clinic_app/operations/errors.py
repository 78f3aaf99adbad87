"""Error pages that name an outage when there is one."""

import sys

from django.http import HttpRequest, HttpResponse

from clinic_app.core import views
from clinic_app.core.outages import outage_behind

ADVICE = (
    "Your last step may not have been saved. Try it again soon, and tell your administrator if it persists."
)


def server_error(request: HttpRequest) -> HttpResponse:
    return outage_page(request, sys.exception()) or views.server_error(request)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Django reports a session that cannot be saved as a bad request."""
    return outage_page(request, exception) or views.bad_request(request, exception)


def outage_page(request: HttpRequest, error: BaseException | None) -> HttpResponse | None:
    if not (outage := outage_behind(error)):
        return None
    response = views.error_page(request, 503, outage, ADVICE)
    response["Retry-After"] = "5"
    return response
