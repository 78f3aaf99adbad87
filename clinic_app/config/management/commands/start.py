from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import Error, connection

from clinic_app.config.home import kept_secret
from clinic_app.config.preparing import credentials, prepare_clinic, prepare_database
from clinic_app.config.serving import LOOPBACK, PYTHON, WebServer
from clinic_app.config.supervisor import Child, Supervisor
from clinic_app.demo.loading import demo_is_loaded, load_demo
from clinic_app.demo.staff import MAIN_USERNAMES, open_demo_accounts
from clinic_app.jobs.models import Lane
from clinic_app.jobs.selectors import due_jobs
from clinic_app.operations.safety import refuse_unsafe_settings
from clinic_app.records.models import Patient

WORKER = [*PYTHON, "clinic_app", "worker"]


class Command(BaseCommand):
    help = "Migrates, loads the demo clinic, and runs the web server and the workers until Ctrl-C."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--host", default=LOOPBACK, help="The address to listen on.")
        add("--port", type=int, default=8000)
        add("--patient-port", type=int, help="Also serve the patient questionnaire, and only that, here.")
        add("--no-demo", action="store_true", help="Run the real clinic, which starts empty.")
        add("--workers", type=int, default=1, help="How many read notes; 0 to run them yourself.")

    def handle(
        self, *, host: str, port: int, patient_port: int | None, no_demo: bool, workers: int, **options: Any
    ) -> None:
        servers = [WebServer(host, port)]
        if patient_port is not None:
            servers.append(WebServer(host, patient_port, for_patients=True, processes=1))
        for server in servers:
            server.check_free()
        prepare_database()
        # The demo never opens beside real patients, so that nobody writes real notes into it by mistake.
        real = no_demo or Patient.objects.filter(synthetic=False).exists()
        if real:
            refuse_unsafe_settings(listening_on=host)
        sign_in = prepare_clinic() if real else self.prepare_demo()
        connection.close()

        web = [Child(server.name, server.command) for server in servers]
        with Supervisor(web + worker_children(workers)) as supervisor:
            # Not for the workers: the pages that say why one cannot start are needed to mend it.
            if all(map(supervisor.wait_for, web, (server.is_serving for server in servers))):
                self.stdout.write(f"MindChart is running at {servers[0].url}\n\n{sign_in}\n")
                self.stdout.write(f"\nData is kept in {settings.HOME}. Press Ctrl-C to stop.")
                self.stdout.flush()
                supervisor.keep_running()
            elif not supervisor.stopping.is_set():
                raise CommandError("MindChart did not start; the cause is printed above.")

    def prepare_demo(self) -> str:
        password = kept_secret(settings.HOME / "demo_password", size=12)
        if not demo_is_loaded():
            self.stderr.write("Loading the synthetic demo clinic...", style_func=str)
            load_demo(password)
        open_demo_accounts(password)
        (username, role), *others = MAIN_USERNAMES.items()
        return "\n".join(
            [
                credentials(username, password),
                f"\nThat is a {role} of a synthetic clinic. With the same password:",
                *(f"  {name:17}{purpose}" for name, purpose in others),
            ]
        )


def worker_children(readers: int) -> list[Child]:
    if not readers:
        return []
    return [
        *(Child(f"worker {n + 1}", WORKER) for n in range(readers)),
        Child("worker for long jobs", [*WORKER, "--lane=long"]),
        # Training is rare and its libraries are large, so its worker runs only while there is some.
        Child("trainer", [*WORKER, "--lane=training", "--until-idle"], is_wanted=training_is_due),
    ]


def training_is_due() -> bool:
    try:
        return due_jobs(Lane.TRAINING).exists()
    except Error:
        connection.close()  # The workers report a database that is down; this only has to outlive it.
        return False
