"""Settings that a real clinic must not run with."""

import ipaddress
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connection

from clinic_app.accounts.models import User
from clinic_app.records.models import Patient

MIN_SECRET_LENGTH = 32
MIN_SECRET_VARIETY = 8
MAKE_ONE = "Make one with: openssl rand -hex 32"
PRIVATE_NAMES = ("secret_key", "database_url", "mindchart.sqlite3")
# With the others, libpq falls back to clear text without a word.
DELIBERATE_SSL_MODES = {"verify-full", "verify-ca", "require", "disable"}


def refuse_unsafe_settings(listening_on: str = "localhost") -> None:
    if problems := list(unsafe_settings(listening_on)):
        raise ImproperlyConfigured(f"Unsafe for a real clinic: {' '.join(problems)}")


def refuse_unsafe_settings_outside_demo() -> None:
    """For any WSGI server. With safe settings it needs no database, so pages can say when that is down."""
    if any(unsafe_settings()):
        is_demo = demo_is_open() and not Patient.objects.filter(synthetic=False).exists()
        connection.close()  # The server may be about to fork.
        if not is_demo:
            refuse_unsafe_settings()


def demo_is_open() -> bool:
    return User.objects.filter(synthetic=True, is_active=True).exists()


def unsafe_settings(listening_on: str = "localhost") -> Iterator[str]:
    for variable, url in (
        ("MINDCHART_URL", settings.STAFF_URL),
        ("MINDCHART_PATIENT_URL", settings.PATIENT_URL),
    ):
        if url.startswith("http:") and not is_local(urlsplit(url).hostname or ""):
            yield f"{variable} must begin with https."
    if settings.PATIENT_URL and urlsplit(settings.PATIENT_URL).netloc == urlsplit(settings.STAFF_URL).netloc:
        yield "MINDCHART_PATIENT_URL must differ from MINDCHART_URL."
    if settings.PATIENT_URL.startswith("https:") and not settings.STAFF_URL.startswith("https:"):
        yield "With an https MINDCHART_PATIENT_URL, staff need an https MINDCHART_URL too."
    if not is_local(listening_on) and not settings.STAFF_URL.startswith("https:"):
        yield f"Listening on “{listening_on}” needs a TLS proxy, named by an https MINDCHART_URL."
    for variable, secret in (("SECRET_KEY", settings.SECRET_KEY), ("METRICS_TOKEN", settings.METRICS_TOKEN)):
        if secret and (len(secret) < MIN_SECRET_LENGTH or len(set(secret)) < MIN_SECRET_VARIETY):
            yield f"MINDCHART_{variable} is easy to guess. {MAKE_ONE}."
    yield from unsafe_database(connection.settings_dict)
    yield from (
        f"Other users can read {path}: run chmod o= on it." for path in private_paths() if is_exposed(path)
    )


def unsafe_database(database: dict[str, Any]) -> Iterator[str]:
    options = database.get("OPTIONS", {})
    host = database.get("HOST") or options.get("host") or "localhost"
    mode = options.get("sslmode") or os.environ.get("PGSSLMODE")
    if not host.startswith("/") and not is_local(host) and mode not in DELIBERATE_SSL_MODES:
        yield (
            "The database is on another machine: end its URL with ?sslmode=verify-full,"
            " or with ?sslmode=disable if nothing else can join the network between them."
        )


def is_local(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def private_paths() -> list[Path]:
    return [*(settings.HOME / name for name in PRIVATE_NAMES), Path(settings.MEDIA_ROOT)]


def is_exposed(path: Path) -> bool:
    """To every user of the machine. A group may be the operator's own way of sharing storage."""
    can_pass = path.exists() and all(folder.stat().st_mode & stat.S_IXOTH for folder in path.parents)
    return can_pass and bool(path.stat().st_mode & stat.S_IROTH)
