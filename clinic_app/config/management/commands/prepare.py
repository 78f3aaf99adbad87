from typing import Any

from django.core.management import BaseCommand

from clinic_app.config.preparing import prepare_clinic, prepare_database
from clinic_app.operations.safety import refuse_unsafe_settings


class Command(BaseCommand):
    help = "Migrates the database and, until an administrator has a password, prints a temporary one."
    requires_system_checks = []

    def handle(self, **options: Any) -> None:
        refuse_unsafe_settings()
        prepare_database()
        self.stdout.write(prepare_clinic())
