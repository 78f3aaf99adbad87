"""Going through a questionnaire as a browser does."""

from django.test import Client
from django.urls import reverse

from clinic_app.screening.models import Questionnaire

CONTACTS = "Night line: [01632 960 999]\nUrgent advice: [111], 0900-1700"


def absent(item):
    return item.span[0]


def psychotic(item):
    return (
        4
        if item.id.startswith(("saps", "sans")) or item.id in ("bprs9", "bprs10", "bprs11")
        else absent(item)
    )


def issue(browser, patient):
    return browser.post(reverse("issue_questionnaire", args=[patient.pk]), {"days": 3}).context["link"]


def press(client, page, **fields):
    return client.post(page.request["PATH_INFO"], fields, follow=True)


def start_on_phone(link):
    phone = Client()
    return phone, press(phone, phone.get(link))


def start_rating(browser, patient, **fields):
    return browser.post(reverse("start_questionnaire", args=[patient.pk]), fields, follow=True)


def item_on(page):
    return page.context["screen"].item


def reply(client, page, value):
    answer = {"skip": 1} if value is None else {"value": value}
    return press(client, page, item=item_on(page).id, **answer)


def complete(client, page, rule):
    while item := item_on(page):
        page = reply(client, page, rule(item))
    return press(client, page, finish=1)


def latest():
    return Questionnaire.objects.latest("pk")


def page_of(name, questionnaire=None):
    questionnaire = questionnaire or latest()
    return reverse(name, args=[questionnaire.patient_id, questionnaire.pk])
