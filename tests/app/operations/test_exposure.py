"""What may face a network, and with which settings."""

import re

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.test import Client

from clinic_app.config.addresses import origin_of
from clinic_app.operations.entrance import MAX_BODY_BYTES, PATIENTS_ENTRANCE
from clinic_app.operations.safety import refuse_unsafe_settings, unsafe_database
from tests.app.test_conventions import ROUTES, url_of
from tests.builders import make_user

ENTRANCES = {"by its own server": {PATIENTS_ENTRANCE: True}, "by its address": {"HTTP_HOST": "ask.test"}}


@pytest.fixture(params=ENTRANCES)
def outsider(request, settings):
    settings.PATIENT_URL, settings.ALLOWED_HOSTS = "https://ask.test", ["ask.test", "testserver"]
    return Client(**ENTRANCES[request.param])


def test_no_staff_route_exists_at_the_patients_entrance_even_with_a_session(outsider, team):
    outsider.force_login(make_user("administrator", team, is_clinician=True))
    urls = {url_of(*each.values) for each in ROUTES} | {"/q", "/q/../console/", "//console/"}
    refusal = outsider.get("/no-such-page/")
    assert (refusal.status_code, "This link does not work" in refusal.text) == (404, True)
    for url in sorted(each for each in urls - {"/healthz"} if not re.match(r"/q/\w", each)):
        for response in (outsider.get(url), outsider.post(url)):
            assert (url, response.status_code, "This link does not work" in response.text) == (url, 404, True)


def test_the_patients_entrance_serves_its_pages_and_styles_but_takes_no_upload(outsider):
    assert "If you need help now" in outsider.get("/q/unknown/").text
    assert [outsider.get(url).status_code for url in ("/static/mindchart.css", "/healthz")] == [200, 200]
    assert outsider.post("/q/unknown/", {"text": "x" * MAX_BODY_BYTES}).status_code == 413


@pytest.mark.parametrize(
    ("changes", "host", "named"),
    [
        ({}, "0.0.0.0", "needs a TLS proxy"),
        ({}, "", "needs a TLS proxy"),
        ({"STAFF_URL": "http://clinic.test"}, "127.0.0.1", "MINDCHART_URL must begin with https"),
        ({"PATIENT_URL": "http://ask.test"}, "127.0.0.1", "MINDCHART_PATIENT_URL must begin with https"),
        ({"PATIENT_URL": "https://ask.test"}, "127.0.0.1", "staff need an https"),
        ({"STAFF_URL": "https://a.test", "PATIENT_URL": "https://a.test"}, "::1", "must differ"),
        ({"SECRET_KEY": "change-me"}, "127.0.0.1", "MINDCHART_SECRET_KEY is easy to guess"),
        ({"SECRET_KEY": "ab" * 40}, "127.0.0.1", "MINDCHART_SECRET_KEY is easy to guess"),
        ({"METRICS_TOKEN": "metrics"}, "127.0.0.1", "MINDCHART_METRICS_TOKEN is easy to guess"),
    ],
)
def test_an_unsafe_setting_is_refused_by_name(settings, changes, host, named):
    refuse_unsafe_settings("127.0.0.1")
    for name, value in changes.items():
        setattr(settings, name, value)
    with pytest.raises(ImproperlyConfigured, match=named):
        refuse_unsafe_settings(host)


@pytest.mark.parametrize(
    ("host", "mode", "is_safe"),
    [
        ("db.test", None, False),
        ("db.test", "prefer", False),
        ("db.test", "verify-full", True),
        ("db.test", "disable", True),
        ("127.0.0.1", None, True),
        ("/run/postgresql", None, True),
    ],
)
def test_clear_text_to_another_machines_database_must_be_chosen(host, mode, is_safe, monkeypatch):
    monkeypatch.delenv("PGSSLMODE", raising=False)
    assert any(unsafe_database({"HOST": host, "OPTIONS": {"sslmode": mode}})) != is_safe


def test_an_address_is_read_as_a_browser_sends_it():
    assert origin_of("URL", "HTTPS://Clinic.Test:443/") == "https://clinic.test"
    assert origin_of("URL", "https://[::1]:8443") == "https://[::1]:8443"
    for wrong in ("clinic.test", "https://clinic.test/mindchart", "https://*", "ftp://clinic.test"):
        with pytest.raises(ImproperlyConfigured, match="URL must look like"):
            origin_of("URL", wrong)
