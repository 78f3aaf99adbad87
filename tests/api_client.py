from rest_framework.test import APIClient

from clinic_app.accounts.tokens import issue_token


def api_of(user):
    """A client that sends the user's token, and JSON unless a call gives another `format`."""
    client = APIClient()
    client.default_format = "json"
    client.credentials(HTTP_AUTHORIZATION=f"Bearer {issue_token(actor=user, name='Test', days=1)}")
    return client
