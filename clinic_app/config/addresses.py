"""The addresses at which staff and patients reach the site."""

import re
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

ORIGIN = re.compile(r"(https?)://([\w.-]+|\[[\da-f:]+\])(?::(\d{1,5}))?/?")
DEFAULT_PORTS = {"http": "80", "https": "443"}


def origin_of(variable: str, url: str) -> str:
    """As a browser would send it."""
    if not url:
        return ""
    if not (parts := ORIGIN.fullmatch(url.strip().lower())):
        raise ImproperlyConfigured(f"{variable} must look like https://name.example.org, with no path.")
    scheme, host, port = parts.groups()
    return f"{scheme}://{host}" + ("" if port in (None, DEFAULT_PORTS[scheme]) else f":{port}")


def host_of(origin: str) -> str:
    return re.sub(r":\d+$", "", urlsplit(origin).netloc)
