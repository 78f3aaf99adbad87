"""The data folder: embedded database, broker and secrets, readable by its owner alone."""

import fcntl
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured


def data_folder() -> Path:
    folder = Path(os.environ.get("MINDCHART_HOME") or "~/.mindchart").expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / "broker").mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"MINDCHART_HOME ({folder}) cannot be used: {error.strerror}") from error
    return folder


def private_file(path: Path) -> Path:
    if not path.exists():
        path.touch(mode=0o600)
    return path


def share_lock(path: Path) -> int:
    """Returns a descriptor that holds the lock until this process ends."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        raise ImproperlyConfigured("The clinic is being moved to Postgres. Wait until that ends.") from None
    return descriptor


def kept_secret(path: Path, size: int) -> str:
    """The secret in `path`, made on first use. Processes that start together get the same one."""
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(size))
            draft.flush()
            path.hardlink_to(draft.name)
    return path.read_text().strip()
