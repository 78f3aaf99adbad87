from typing import Any

from django.core.management import BaseCommand, CommandError

from clinic_app.analysis.rereading import queue_outdated
from clinic_app.registry.files import DamagedModel


class Command(BaseCommand):
    help = (
        "Queues every note that the models in use have not read, active patients first. Corrections are kept."
    )

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            queued = sum(queue_outdated(synthetic) for synthetic in (False, True))
        except DamagedModel as error:
            raise CommandError(str(error)) from error
        self.stdout.write(f"Queued {queued} notes.")
