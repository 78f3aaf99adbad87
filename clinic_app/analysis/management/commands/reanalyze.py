from typing import Any

from django.core.management import BaseCommand
from django.db import transaction

from clinic_app.analysis.active import active_reader
from clinic_app.analysis.reading import current_revisions
from clinic_app.records.notes import queue_reading

CHUNK = 5000


class Command(BaseCommand):
    help = "Queues every note that the installed reader has not read. Corrections are kept."

    def handle(self, *args: Any, **options: Any) -> None:
        outdated = current_revisions().exclude(reading__model_version=active_reader(synthetic=False).version)
        note_ids = list(outdated.order_by("-note__date").values_list("note", flat=True))
        for first in range(0, len(note_ids), CHUNK):
            with transaction.atomic():
                queue_reading(note_ids[first : first + CHUNK])
        self.stdout.write(f"Queued {len(note_ids)} notes.")
