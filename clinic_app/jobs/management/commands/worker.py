import os
from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import Error
from django.utils.module_loading import autodiscover_modules

from clinic_app.jobs import presence, registry
from clinic_app.jobs.models import Lane
from clinic_app.jobs.worker import run_worker

# Pages and typed notes come first on a small machine.
NICENESS = {Lane.NOTES: 0, Lane.LONG: 5, Lane.TRAINING: 5}


class Command(BaseCommand):
    help = "Runs a Celery worker on one core. A site needs one for each lane; start more to read faster."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--lane", type=Lane, choices=list(Lane), default=Lane.NOTES)
        parser.add_argument("--until-idle", action="store_true", help="Stop when the lane has no jobs left.")

    def handle(self, *, lane: Lane, until_idle: bool, **options: Any) -> None:
        autodiscover_modules("handlers")
        try:
            for prepare in registry.preparations[lane]:
                prepare()
        except Exception as error:
            # Starting anyway would fail every job that could have waited for a sound worker.
            with suppress(Error):
                presence.report_refusal(lane, str(error))
            raise CommandError(f"The worker cannot start: {error}") from error
        os.nice(NICENESS[lane])
        run_worker(lane, until_idle=until_idle)
