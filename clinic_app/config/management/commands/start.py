import socket
import sys
from argparse import ArgumentParser
from http.client import HTTPConnection
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import Error, connection

from clinic_app.accounts.services import first_administrator
from clinic_app.config.home import kept_secret
from clinic_app.config.supervisor import Supervisor
from clinic_app.demo.loading import demo_is_loaded, load_demo
from clinic_app.demo.staff import MAIN_USERNAMES, close_demo_accounts, open_demo_accounts
from clinic_app.jobs.models import Lane
from clinic_app.jobs.selectors import due_jobs
from clinic_app.records.models import Patient

HOST = "127.0.0.1"
# -P keeps the current folder off the import path, so that files lying there are not mistaken for ours.
PYTHON = [sys.executable, "-P", "-m"]


class Command(BaseCommand):
    help = "Migrates, loads the demo clinic, and runs the web server and a worker until Ctrl-C."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--no-demo", action="store_true", help="Run the real clinic, which starts empty.")
        parser.add_argument(
            "--workers", type=int, default=1, help="How many read notes; 0 to run them yourself."
        )

    def handle(self, *, port: int, no_demo: bool, workers: int, **options: Any) -> None:
        check_free(port)
        call_command("migrate", verbosity=0, skip_checks=True)
        call_command("clearsessions", skip_checks=True)
        # The demo never opens beside real patients, so that nobody writes real notes into it by mistake.
        real = no_demo or Patient.objects.filter(synthetic=False).exists()
        sign_in = self.prepare_clinic() if real else self.prepare_demo()
        connection.close()

        commands = {"web server": web_server(port)}
        commands |= {f"worker {n + 1}": [*PYTHON, "clinic_app", "worker"] for n in range(workers)}
        on_demand = {}
        if workers:
            commands["worker for long jobs"] = [*PYTHON, "clinic_app", "worker", "--lane=long"]
            # Training is rare and its libraries are large, so its worker runs only while there is some.
            commands["trainer"] = [*PYTHON, "clinic_app", "worker", "--lane=training", "--until-idle"]
            on_demand["trainer"] = training_is_due
        with Supervisor(commands, on_demand) as supervisor:
            if supervisor.wait_until(lambda: is_serving(port)):
                self.stdout.write(f"MindChart is running at http://{HOST}:{port}/\n\n{sign_in}\n")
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

    def prepare_clinic(self) -> str:
        close_demo_accounts()
        if not (created := first_administrator()):
            return "Sign in with your own account."
        user, password = created
        return f"{credentials(user.username, password)}\n\nChoose your own password, then add a team."


def credentials(username: str, password: str) -> str:
    return f"  Username: {username}\n  Password: {password}"


def training_is_due() -> bool:
    try:
        return due_jobs(Lane.TRAINING).exists()
    except Error:
        connection.close()  # The workers report a database that is down; this only has to outlive it.
        return False


def check_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except (OSError, OverflowError) as error:
        raise CommandError(f"Port {port} is in use or not allowed. Choose another with --port.") from error


def web_server(port: int) -> list[str]:
    options = [f"--bind={HOST}:{port}", "--workers=2", "--threads=4", "--preload", "--graceful-timeout=3"]
    quiet = ["--log-level=warning", "--no-control-socket"]
    return [*PYTHON, "gunicorn", *options, *quiet, "clinic_app.config.wsgi"]


def is_serving(port: int) -> bool:
    client = HTTPConnection(HOST, port, timeout=5)
    try:
        client.request("GET", "/healthz")
        return client.getresponse().status == 200
    except OSError:
        return False
    finally:
        client.close()
