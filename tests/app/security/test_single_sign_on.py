import pytest
import requests
from django.test import Client
from django.urls import reverse
from joserfc.jwk import RSAKey

from clinic_app.accounts.models import User
from clinic_app.accounts.services import end_access, issue_temporary_password
from tests.app.security.signing_in import SECOND_STEP, give_password, set_up_app
from tests.builders import make_user
from tests.identity_provider import CLIENT_ID, CLIENT_SECRET, identity_provider


@pytest.fixture
def provider(settings, clinician):
    with identity_provider(sub="42", preferred_username=clinician.username.upper(), amr=["mfa"]) as server:
        settings.OIDC_ISSUER = server.issuer
        settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = CLIENT_ID, CLIENT_SECRET
        yield server


def visit_provider(client):
    """Returns the address that the provider sends the browser back to."""
    there = client.get(reverse("single_sign_on"), {"next": "/alerts/"}).url
    return requests.get(there, allow_redirects=False, timeout=10).headers["Location"]


def who_gets_in():
    client = Client()
    client.get(visit_provider(client))
    return client.get(reverse("session_state")).json()["user"]


def test_a_known_user_arrives_and_their_temporary_password_stops_working(provider, clinician):
    temporary, client = issue_temporary_password(actor=None, user=clinician), Client()
    assert client.get(visit_provider(client)).url == "/alerts/"
    assert client.get("/alerts/").status_code == 200
    assert give_password(clinician.username, temporary)[1].context["form"].errors


def test_a_code_is_asked_for_unless_the_provider_checked_a_second_factor(provider, clinician, settings):
    provider.claims["amr"], client = ["pwd"], Client()
    assert client.get(visit_provider(client)).url == SECOND_STEP
    assert client.get("/").status_code == 302
    assert set_up_app(client)[1].context["next"] == "/alerts/"
    settings.OIDC_CHECKS_SECOND_FACTOR = True
    assert who_gets_in() == clinician.pk


def test_after_the_first_time_the_subject_counts_and_not_the_name(provider, clinician):
    assert who_gets_in() == clinician.pk
    provider.claims["sub"] = "a successor with the same name"
    assert who_gets_in() is None
    provider.claims |= {"sub": "42", "preferred_username": make_user("administrator").username}
    assert who_gets_in() == clinician.pk
    end_access(User.objects.filter(pk=clinician.pk))
    assert who_gets_in() is None


@pytest.mark.parametrize(
    "wrong",
    [
        {"iss": "another"},
        {"aud": "another"},
        {"nonce": "another"},
        {"exp": 1},
        {"preferred_username": "nobody"},
        {"preferred_username": "demo"},
    ],
    ids=str,
)
def test_a_token_that_is_not_for_us_or_for_our_staff_is_refused(provider, wrong):
    make_user("clinician", username="demo", synthetic=True)
    provider.claims |= wrong
    assert who_gets_in() is None


def test_a_token_signed_with_another_key_is_refused(provider):
    provider.key = RSAKey.generate_key(2048)
    assert who_gets_in() is None


def test_an_email_address_names_a_user_only_once_verified(provider, clinician, settings):
    settings.OIDC_USERNAME_CLAIM, provider.claims["email"] = "email", clinician.username
    assert who_gets_in() is None
    provider.claims["email_verified"] = True
    assert who_gets_in() == clinician.pk


def test_the_way_back_works_only_in_the_browser_that_set_out(provider):
    assert "did not confirm" in Client().get(visit_provider(Client()), follow=True).text


def test_a_provider_that_is_down_is_named_as_the_cause(provider):
    provider.shutdown()
    provider.server_close()
    assert "cannot be reached" in Client().get(reverse("single_sign_on"), follow=True).text


def test_without_a_provider_nothing_is_offered(client):
    assert "organisation" not in client.get(reverse("sign_in")).text
    assert client.get(reverse("single_sign_on")).status_code == 404
