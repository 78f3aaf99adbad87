import logging

import pytest
from django.db import OperationalError, connection
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from clinic_app.alerts.models import Alert, Disclosure
from clinic_app.audit.models import AuditEntry
from clinic_app.core.logging import DiscreetFormatter
from clinic_app.screening.models import Questionnaire
from clinic_app.screening.setup import set_demo_contacts
from clinic_app.screening.templatetags.crisis_contacts import dialable
from tests.app.screening.taking import (
    absent,
    complete,
    issue,
    item_on,
    latest,
    page_of,
    press,
    psychotic,
    reply,
    start_on_phone,
)
from tests.builders import make_patient, make_team, run_jobs, signed_in, write_note

HELP = 'href="tel:01632960999"'


def test_no_link_is_issued_until_the_real_clinic_has_contacts_of_its_own(browser, patient):
    set_demo_contacts()
    response = browser.post(reverse("issue_questionnaire", args=[patient.pk]), {"days": 3}, follow=True)
    assert "until an administrator has set the crisis contacts" in response.text
    assert not Questionnaire.objects.exists()


def test_the_demo_and_the_real_clinic_show_their_own_contacts(link):
    set_demo_contacts()
    team = make_team("Demo", synthetic=True)
    demo = Client().get(issue(signed_in(team.duty_clinician), make_patient(team))).text
    assert "Fictional" in demo
    assert HELP not in demo
    assert all("Fictional" not in Client().get(each).text for each in (link, "/q/unknown/"))


def test_a_patient_sees_contacts_on_every_page_and_never_their_name_or_a_result(link, patient):
    pages = [Client().get(link)]
    assert "Your nurse will read your answers" in pages[0].text
    assert "Nobody watches your answers in real time" in pages[0].text
    phone, page = start_on_phone(link)
    assert item_on(page).id == "safety"
    while item := item_on(page):
        pages.append(page)
        page = reply(phone, page, psychotic(item))
    pages += [page, press(phone, page, finish=1), phone.get(link)]
    assert "Thank you" in pages[-1].text
    for each in pages:
        assert HELP in each.text
        words = ("okafor", "zoë", patient.number.lower(), "schizo", "psychosis", "probab", "%", "<script")
        assert [word for word in words if word in each.text.lower()] == []


def test_a_preview_uses_nothing_up(link):
    assert {Client().get(link).status_code, Client().head(link).status_code} == {200}
    assert latest().step == "issued"
    assert item_on(start_on_phone(link)[1]).id == "safety"


def test_another_device_sees_no_answer_and_can_give_none(link):
    other = Client()
    welcome = other.get(link)
    phone, first = start_on_phone(link)
    second = reply(phone, first, 0)
    attempts = [press(other, welcome), other.get(first.request["PATH_INFO"]), reply(other, first, 2)]
    assert [(each.status_code, "checked" in each.text, HELP in each.text) for each in attempts] == [
        (403, False, True)
    ] * 3
    assert latest().reported == {"safety": 0}
    assert item_on(phone.get(link, follow=True)) == item_on(second)


def test_a_double_tap_counts_once(link):
    phone = Client()
    welcome = phone.get(link)
    _, first = press(phone, welcome), press(phone, welcome)
    once, twice = reply(phone, first, 2), reply(phone, first, 2)
    assert once.request["PATH_INFO"] == twice.request["PATH_INFO"]
    assert (latest().reported, Disclosure.objects.count()) == ({"safety": 2}, 1)


def test_a_disclosure_brings_help_and_an_alert_that_outlasts_a_change_and_a_revoked_link(
    link, browser, patient
):
    phone, first = start_on_phone(link)
    assert "Please talk to someone now" in reply(phone, first, 3).text
    reply(phone, first, 0)
    browser.post(page_of("revoke_questionnaire"))
    assert Alert.objects.get(patient=patient).state == "open"
    for url in (
        reverse("home"),
        reverse("alerts"),
        reverse("care", args=[patient.pk]),
        page_of("questionnaire"),
    ):
        assert "I might act on it" in browser.get(url).text
    assert page_of("questionnaire") in browser.get(reverse("home")).text
    assert "Disclosed" in browser.get(reverse("chart", args=[patient.pk])).text
    assert "suicide" not in str(list(AuditEntry.objects.values()))


def test_a_disclosure_joins_a_notes_alert_and_keeps_it_open_when_the_note_is_struck_out(
    link, browser, patient
):
    note = write_note(patient, "Reports suicidal ideation.")
    reply(*start_on_phone(link), 1)
    browser.post(
        reverse("note_error", args=[patient.pk, note.pk]), {"seen_version": note.version, "reason": "Wrong"}
    )
    run_jobs()
    assert Disclosure.objects.get(note=note).withdrawn
    assert Alert.objects.get().state == "open"


def test_a_disclosure_that_is_selected_and_then_skipped_still_alerts(link):
    phone, first = start_on_phone(link)
    press(phone, first, item="safety", value=3, skip=1)
    assert (latest().reported, Alert.objects.count()) == ({"safety": None}, 1)


def test_a_disclosure_made_as_the_link_expires_still_alerts(link):
    phone, first = start_on_phone(link)
    Questionnaire.objects.update(expires_at=timezone.now())
    page = reply(phone, first, 2)
    assert (page.status_code, HELP in page.text, Alert.objects.count()) == (410, True, 1)


def test_a_skip_is_stored_as_missing_and_shown_as_not_answered(link, browser):
    phone, first = start_on_phone(link)
    complete(phone, first, lambda item: None)
    assert set(latest().reported.values()) == {None}
    text = browser.get(page_of("questionnaire")).text
    assert "Incomplete" in text
    assert "suicidal thoughts was not answered" in text


@pytest.mark.parametrize(
    "fields", [{"item": "safety"}, {"item": "safety", "value": 9}, {"item": "\0", "value": 1}]
)
def test_what_is_not_an_offered_answer_is_not_stored(link, fields):
    page = press(*start_on_phone(link), **fields)
    assert (page.status_code, latest().reported) == (422, {})
    assert "Choose an answer" in page.text


def test_only_the_items_being_asked_can_be_answered_and_only_a_whole_path_sent(link):
    phone, first = start_on_phone(link)
    press(phone, first, item="saps5", value=3)
    assert item_on(press(phone, first, finish=1)).id == "safety"
    assert (
        item_on(phone.get(reverse("patient_question", args=[latest().link, 99]), follow=True)).id == "safety"
    )
    assert (latest().reported, latest().step) == ({}, "answering")


def test_sent_answers_can_be_neither_seen_nor_changed(link):
    phone, first = start_on_phone(link)
    complete(phone, first, absent)
    sent = latest().reported
    assert "Thank you" in press(phone, first, item="saps7", value=4).text
    assert "Thank you" in phone.get(first.request["PATH_INFO"]).text
    assert latest().reported == sent


@pytest.mark.parametrize("end", ["expired", "revoked", "replaced", "died", "struck out"])
def test_a_link_stops_working(link, browser, patient, end):
    match end:
        case "expired":
            Questionnaire.objects.update(expires_at=timezone.now())
        case "revoked":
            browser.post(page_of("revoke_questionnaire"))
        case "replaced":
            issue(browser, patient)
        case "died":
            type(patient).objects.update(death_date=timezone.localdate())
        case "struck out":
            browser.post(page_of("questionnaire_error"), {"seen_version": 1, "reason": "Wrong patient"})
    for page in (Client().get(link), start_on_phone(link)[1]):
        assert (page.status_code, HELP in page.text) == (410, True)


def test_error_pages_show_the_contacts(link):
    pages = [
        Client().get("/q/"),
        Client().get("/q/unknown/"),
        Client().get("/q/%00/no/such/page"),
        Client(enforce_csrf_checks=True).post(link),
        Client().get(link, HTTP_HOST="unknown.test"),
    ]
    assert [(each.status_code, HELP in each.text) for each in pages] == [
        (s, True) for s in (404, 404, 404, 403, 400)
    ]


def test_the_contacts_outlast_the_database_and_the_log_holds_no_link(link, caplog):
    def fail(*query):
        raise OperationalError

    caplog.handler.setFormatter(DiscreetFormatter())
    with caplog.at_level(logging.WARNING):
        Client(enforce_csrf_checks=True).post(link)
        with connection.execute_wrapper(fail):
            page = Client(raise_request_exception=False).get(link)
    assert (page.status_code, HELP in page.text) == (503, True)
    secret = link.split("/")[-2]
    assert caplog.text.count("/q/[hidden]") >= 2
    assert secret not in caplog.text + str(list(Questionnaire.objects.values())) + str(
        list(AuditEntry.objects.values())
    )


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("Call [+44 1632 960999] 24/7", 'Call <a href="tel:+441632960999">+44 1632 960999</a> 24/7'),
        ("Call [111], 0900-1700", 'Call <a href="tel:111">111</a>, 0900-1700'),
        ("Call 01632 960999 24 hours a day", "Call 01632 960999 24 hours a day"),
        ("<b>Team</b>", "&lt;b&gt;Team&lt;/b&gt;"),
    ],
)
def test_only_a_number_that_the_site_has_marked_is_dialled(line, shown):
    assert dialable(line) == shown
