"""gunicorn, for staff or for patients."""

import socket
import sys
from dataclasses import dataclass
from http.client import HTTPConnection

from django.core.management import CommandError

LOOPBACK = "127.0.0.1"
# -P keeps the current folder off the import path, so that files lying there are not mistaken for ours.
PYTHON = [sys.executable, "-P", "-m"]


@dataclass(frozen=True)
class WebServer:
    host: str
    port: int
    for_patients: bool = False
    processes: int = 2
    threads: int = 4

    @property
    def name(self) -> str:
        return "patients' web server" if self.for_patients else "web server"

    @property
    def address(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def url(self) -> str:
        return f"http://{self.address}/"

    @property
    def command(self) -> list[str]:
        size = [f"--workers={self.processes}", f"--threads={self.threads}"]
        options = [f"--bind={self.address}", *size, "--preload", "--graceful-timeout=3"]
        quiet = ["--log-level=warning", "--no-control-socket"]
        application = "patient_application" if self.for_patients else "application"
        return [*PYTHON, "gunicorn", *options, *quiet, f"clinic_app.config.wsgi:{application}"]

    def check_free(self) -> None:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            socket.create_server((self.host, self.port), family=family).close()
        except (OSError, OverflowError) as error:
            raise CommandError(
                f"Port {self.port} is in use or not allowed on {self.host}. Choose another with --port."
            ) from error

    def is_serving(self) -> bool:
        client = HTTPConnection(self.host, self.port, timeout=5)
        try:
            client.request("GET", "/healthz", headers={"Host": LOOPBACK})
            return client.getresponse().status == 200
        except OSError:
            return False
        finally:
            client.close()
