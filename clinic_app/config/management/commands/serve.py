import os
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from clinic_app.config.serving import LOOPBACK, WebServer
from clinic_app.operations.safety import refuse_unsafe_settings


class Command(BaseCommand):
    help = "Runs gunicorn alone, for a site whose workers run elsewhere. Put a TLS proxy in front of it."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--host", default=LOOPBACK, help="The address to listen on.")
        add("--port", type=int, default=8000)
        add("--patients", action="store_true", help="Serve the patient questionnaire and nothing else.")
        add("--processes", type=int, default=2, help="One for each core that the web server may use.")

    def handle(self, *, host: str, port: int, patients: bool, processes: int, **options: Any) -> None:
        if processes < 1:
            raise CommandError("--processes must be 1 or more.")
        refuse_unsafe_settings(listening_on=host)
        server = WebServer(host, port, for_patients=patients, processes=processes)
        server.check_free()
        os.execv(server.command[0], server.command)
