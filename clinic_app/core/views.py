"""The health check and the error pages."""

from contextlib import suppress

from django.core.exceptions import SuspiciousOperation
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from clinic_app.core.errors import OutOfReach
from clinic_app.core.logging import PATIENT_PAGES
from clinic_app.core.submission import is_htmx


def health(request: HttpRequest) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return JsonResponse({"status": "database unavailable"}, status=503)
    return JsonResponse({"status": "ok"})


def error_page(
    request: HttpRequest, status: int, title: str, advice: str, link: tuple[str, str] | None = None
) -> HttpResponse:
    """Needs no database, which may be what failed, and hands back any note that was being saved."""
    if request.path.startswith(PATIENT_PAGES):
        # Staff advice means nothing to a patient, who needs the crisis contacts instead.
        for_patient = {"status": status, "path": request.path}
        return HttpResponse(render_to_string("screening/patient/error.html", for_patient), status=status)
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": f"{title}. {advice}"}, status=status)
    if is_htmx(request):
        return HttpResponse(f"{title}. {advice}", status=status, content_type="text/plain; charset=utf-8")
    context = {"title": title, "advice": advice, "link": link}
    with suppress(SuspiciousOperation):
        context["typed"] = request.POST.get("text", "")
    return HttpResponse(render_to_string("error.html", context), status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    advice = "It is malformed or too large. A note may be up to 1 MB."
    return error_page(request, 400, "The request was refused", advice)


def signed_out(request: HttpRequest) -> HttpResponse:
    advice = "Nothing was saved. Sign in from another tab, then try again here."
    return error_page(request, 401, "You are signed out", advice)


def form_expired(request: HttpRequest, reason: str = "") -> HttpResponse:
    advice = "Nothing was saved. Check in another tab that you are signed in, then try again."
    return error_page(request, 403, "The form has expired", advice)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_page(
        request, 403, "Your role does not allow this", "An administrator can change your roles."
    )


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, OutOfReach):
        return error_page(request, 404, exception.title, exception.advice, exception.link)
    advice = (
        "The page does not exist, or its patient is not with one of your teams or has a restricted record."
    )
    if request.method == "POST":
        advice += " Nothing was saved."
    return error_page(request, 404, "Not found", advice)


def server_error(request: HttpRequest) -> HttpResponse:
    advice = "Your last step may not have been saved. Try again, and tell your administrator if it persists."
    return error_page(request, 500, "Something went wrong", advice)
