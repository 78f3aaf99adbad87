from typing import Any

from django.core.management import BaseCommand, CommandError

from clinic_app.operations.doctor import Verdict, examine


class Command(BaseCommand):
    help = "Checks the settings, storage, database, broker, workers and models, from this machine."
    requires_system_checks = []

    def handle(self, **options: Any) -> None:
        failed = []
        for part, verdict, words in examine():
            self.stdout.write(f"{verdict:8} {part:9} {words}")
            if verdict == Verdict.FAILED and part not in failed:
                failed.append(part)
        if failed:
            raise CommandError(f"These need attention: {', '.join(failed)}.")
