import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from clinic_app.accounts.models import User
from clinic_app.annotation.management.as_expert import ExpertCommand
from clinic_app.annotation.models import Project
from clinic_app.exchange.labels import import_labels


class Command(ExpertCommand):
    help = "Imports labels from JSON Lines in the form that analyze writes, and prints the counts as JSON."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("path", type=Path, metavar="FILE")
        parser.add_argument("--project", type=int, help="By default, a new training project.")

    def act(self, actor: User, project: Project | None, options: dict[str, Any]) -> None:
        with options["path"].open("rb") as file:
            self.stdout.write(json.dumps(import_labels(actor=actor, file=file, project=project)))
