import json
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand

from clinic_app.operations.backup.moving import move_to_postgres
from clinic_app.operations.backup.writing import summary_of


class Command(BaseCommand):
    help = "Copies the embedded clinic into an empty Postgres database, checks every row, and switches to it."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("url", help="postgres://user@host/name. The password may be in ~/.pgpass.")

    def handle(self, *, url: str, **options: Any) -> None:
        self.stdout.write(json.dumps(summary_of(move_to_postgres(url))))
        note = f"The clinic now uses Postgres, by the address in {settings.DATABASE_URL_FILE}."
        self.stderr.write(f"{note} Delete mindchart.sqlite3 there once you are content.", style_func=str)
