import json
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from clinic_app.audit.verifying import verify


class Command(BaseCommand):
    help = "Checks every entry of the audit log against its seals. Keep the printed `head` somewhere else."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--expect", default="", help="An earlier `head`, which must still be in the chain."
        )

    def handle(self, *, expect: str, **options: Any) -> None:
        found = verify(expect)
        self.stdout.write(
            json.dumps({"entries": found.entries, "head": found.head, "problems": found.problems})
        )
        if found.problems:
            raise CommandError(f"The audit log is not intact. {found.problems[0]}")
