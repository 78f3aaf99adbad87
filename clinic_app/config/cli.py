"""The `mindchart` command, which `manage.py` also runs."""

import os
import sys

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import OperationalError

from clinic_app.core.errors import Refusal


def choose_settings() -> None:
    # Not setdefault: a variable left in the shell by another Django project must not be picked up.
    os.environ["DJANGO_SETTINGS_MODULE"] = "clinic_app.config.settings"
    os.umask(0o077)  # Whatever MindChart writes is for its own user alone.


def set_up_django() -> None:
    """For programs that use the models outside a command."""
    choose_settings()
    django.setup()


def main() -> None:
    choose_settings()
    try:
        execute_from_command_line(sys.argv)
    except BrokenPipeError:
        # The reader of our output, such as `head`, has had enough. Skips the flush that would fail again.
        os._exit(1)
    except (ImproperlyConfigured, Refusal) as error:
        sys.exit(str(error))
    except OperationalError as error:
        sys.exit(f"The database cannot be used: {str(error).splitlines()[0]}")
