import pytest
from django.urls import reverse

from tests.app.screening.taking import CONTACTS, issue


@pytest.fixture
def contacts(console, django_capture_on_commit_callbacks):
    settings = {"crisis_contacts": CONTACTS, "readers": "Your nurse", "seen_version": 1}
    with django_capture_on_commit_callbacks(execute=True):
        assert console.post(reverse("questionnaire_settings"), settings).status_code == 302


@pytest.fixture
def link(contacts, browser, patient):
    return issue(browser, patient)
