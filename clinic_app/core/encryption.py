"""Encryption under the site's secret key, with a separate key for each purpose."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac


def cipher_for(purpose: str) -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("mindchart.cipher", purpose, algorithm="sha256").digest()))


def encrypt(text: str, purpose: str) -> str:
    return cipher_for(purpose).encrypt(text.encode()).decode()


def decrypt(token: str, purpose: str) -> str | None:
    """None if it was altered, or made for another purpose or under another secret key."""
    try:
        return cipher_for(purpose).decrypt(token.encode(errors="replace")).decode()
    except InvalidToken:
        return None
