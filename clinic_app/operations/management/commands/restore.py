import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from clinic_app.operations.backup.restoring import restore
from clinic_app.operations.backup.writing import summary_of


class Command(BaseCommand):
    help = "Fills an empty database and its data folder from a backup, and checks every row."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("backup", type=Path)

    def handle(self, *, backup: Path, **options: Any) -> None:
        self.stdout.write(json.dumps(summary_of(restore(backup))))
