import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand
from django.utils import timezone

from clinic_app.operations.backup.writing import back_up, summary_of


class Command(BaseCommand):
    help = "Writes the database, uploads, models and secret key to one file, while the clinic keeps working."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("target", type=Path, help="A new file, or a folder to put a dated one in.")

    def handle(self, *, target: Path, **options: Any) -> None:
        if target.is_dir():
            target /= f"mindchart-{timezone.localtime():%Y%m%d-%H%M%S}.zip"
        self.stdout.write(json.dumps({"file": str(target), **summary_of(back_up(target))}))
