"""The patients' entrance, which may face the internet. No staff route exists there."""

from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from clinic_app.core.logging import PATIENT_PAGES
from clinic_app.core.middleware import Handler

# A key of the WSGI environment that no header can set.
PATIENTS_ENTRANCE = "mindchart.patients_entrance"
# An answer is a few dozen bytes. Django would write an upload of any size to disk.
MAX_BODY_BYTES = 16 * 1024


def came_by_patients_entrance(request: HttpRequest) -> bool:
    """By the server that is for patients alone, or by the patients' address on any server."""
    by_address = request.get_host().lower() == urlsplit(settings.PATIENT_URL).netloc
    return by_address or PATIENTS_ENTRANCE in request.META


def patients_only(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if came_by_patients_entrance(request):
            if not request.path_info.startswith(PATIENT_PAGES) and request.path_info != "/healthz":
                return turn_away(404)
            if int(request.META.get("CONTENT_LENGTH") or 0) > MAX_BODY_BYTES:
                return turn_away(413, request.path)
        return get_response(request)

    return middleware


def turn_away(status: int, path: str = PATIENT_PAGES) -> HttpResponse:
    page = render_to_string("screening/patient/error.html", {"status": status, "path": path})
    return HttpResponse(page, status=status)
