"""The patient's pages. They need no sign-in and no JavaScript, and never name the patient or a result.

The link is needed only to start. Later pages are addressed by its digest, which opens nothing without the
cookie of the device that started.
"""

import secrets
from typing import Any
from urllib.parse import urljoin

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from clinic_app.accounts.guard import public
from clinic_app.accounts.tokens import digest_of
from clinic_app.core.logging import PATIENT_PAGES
from clinic_app.screening import services
from clinic_app.screening.editions import setup_of
from clinic_app.screening.models import Questionnaire
from clinic_app.screening.selectors import by_link, interview_of
from clinic_app.screening.steps import Reply, Screen

DEVICE_COOKIE = "questionnaire_device"
COOKIE_SECONDS = (services.MAX_LINK_DAYS + 1) * 24 * 60 * 60


def link_to(request: HttpRequest, secret: str) -> str:
    """At the site's public address, if it has one: staff may reach it by a name that a phone cannot."""
    site = settings.PATIENT_URL or settings.STAFF_URL or request.build_absolute_uri("/")
    return urljoin(site, reverse("patient_link", args=[secret]))


@public
def welcome(request: HttpRequest, secret: str) -> HttpResponse:
    """Opening the link changes nothing, so a messaging app's preview uses nothing up."""
    questionnaire, device = by_link(digest_of(secret)), request.COOKIES.get(DEVICE_COOKIE)
    if not questionnaire or not questionnaire.link_works:
        return closed(request, questionnaire)
    if request.method == "POST" and device:
        services.claim(questionnaire=questionnaire, device=device)
    if questionnaire.step != Questionnaire.Step.ISSUED:
        if not is_its_device(request, questionnaire):
            return closed(request, questionnaire)
        return redirect("patient_resume", questionnaire.link)
    response = page(request, "welcome", questionnaire)
    # Set before Start is pressed, so that both presses of a double tap come from the same device.
    response.set_cookie(
        DEVICE_COOKIE,
        device or secrets.token_urlsafe(24),
        max_age=COOKIE_SECONDS,
        path=PATIENT_PAGES,
        secure=settings.CSRF_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


@public
def question(request: HttpRequest, key: str, position: int | None = None) -> HttpResponse:
    questionnaire = by_link(key)
    if not questionnaire or not is_its_device(request, questionnaire):
        return closed(request, questionnaire)
    interview = interview_of(questionnaire, by_patient=True)
    if "finish" in request.POST:
        services.finish(actor=None, questionnaire=questionnaire)
        return redirect("patient_resume", key)
    if reply := Reply.read(request.POST, interview, to_patient=True):
        if reply.taken_back:
            services.answer(actor=None, questionnaire=questionnaire, item=reply.item, level=reply.taken_back)
        taken = services.answer(actor=None, questionnaire=questionnaire, item=reply.item, level=reply.level)
        if not taken or position is None:
            return redirect("patient_resume", key)
        needs_help = reply.level and reply.level.alert
        return redirect("patient_help" if needs_help else "patient_question", key, position + 1)
    if not questionnaire.link_works:
        return closed(request, questionnaire)
    screen = Screen(interview, position, to_patient=True)
    if screen.position != position:
        return redirect("patient_question", key, screen.position)
    unanswered = request.method == "POST"
    status = 422 if unanswered else 200
    return page(request, "question", questionnaire, status, screen=screen, key=key, unanswered=unanswered)


@public
def help_now(request: HttpRequest, key: str, position: int) -> HttpResponse:
    questionnaire = by_link(key)
    if not questionnaire or not is_its_device(request, questionnaire):
        return closed(request, questionnaire)
    return page(request, "help", questionnaire, key=key, position=position)


def closed(request: HttpRequest, questionnaire: Questionnaire | None) -> HttpResponse:
    if questionnaire and questionnaire.reported_at and is_its_device(request, questionnaire):
        return page(request, "thanks", questionnaire)
    if questionnaire and questionnaire.link_works:
        return page(request, "elsewhere", questionnaire, 403)
    return page(request, "closed", questionnaire, 410 if questionnaire else 404)


def is_its_device(request: HttpRequest, questionnaire: Questionnaire) -> bool:
    device = request.COOKIES.get(DEVICE_COOKIE)
    return device is not None and secrets.compare_digest(digest_of(device), questionnaire.device)


def page(
    request: HttpRequest, name: str, questionnaire: Questionnaire | None, status: int = 200, **context: Any
) -> HttpResponse:
    setup = questionnaire and setup_of(questionnaire.patient.synthetic)
    context |= {"setup": setup, "path": request.path}
    return render(request, f"screening/patient/{name}.html", context, status=status)
