"""Signing in through the pages, as a person with an authenticator app does."""

from django.test import Client
from django.urls import reverse
from pyotp import TOTP

from tests.builders import PASSWORD

SECOND_STEP = "/account/sign-in/code/"


def give_password(username, password=PASSWORD, **more):
    client = Client()
    return client, client.post(reverse("sign_in"), {"username": username, "password": password, **more})


def set_up_app(client, url=SECOND_STEP, **more):
    """Returns the app and the page that answers its first code."""
    app = TOTP(client.get(url).context["secret"].replace(" ", ""))
    return app, client.post(url, {"code": app.now(), **more})


def sign_in(username, password=PASSWORD):
    """For a user's first sign-in."""
    client, response = give_password(username, password)
    return client, set_up_app(client)[1] if response.get("Location") == SECOND_STEP else response
