import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from clinic_app.core.errors import Refusal
from clinic_app.crisis.concepts import import_concepts


class Command(BaseCommand):
    help = (
        "Imports the site's own note concepts: a table of patient_id, date and concept_id, and perhaps name."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        try:
            self.stdout.write(json.dumps(import_concepts(actor=None, path=file, synthetic=False)._asdict()))
        except Refusal as refusal:
            raise CommandError(f"{file}: {refusal}") from refusal
