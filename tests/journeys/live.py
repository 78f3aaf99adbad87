"""The whole product in real processes, on a database of its own."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from textwrap import dedent
from urllib.parse import urlsplit

import psycopg

ROOT = Path(__file__).resolve().parents[2]
MANAGE = [sys.executable, str(ROOT / "manage.py")]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.1)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def own_database(url):
    name = f"mindchart_journey_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(url)._replace(path=name).geturl()
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


class Site(ExitStack):
    """Uses Postgres and Redis where the environment names them, and otherwise the embedded defaults."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.log = folder / "log.txt"
        self.env = os.environ | {"MINDCHART_HOME": str(folder / "home")}
        if url := os.environ.get("DATABASE_URL"):
            self.env["DATABASE_URL"] = self.enter_context(own_database(url))

    def spawn(self, *arguments, stdout=subprocess.DEVNULL):
        with self.log.open("a") as log:
            process = subprocess.Popen(
                [*MANAGE, *arguments],
                env=self.env,
                stdout=stdout,
                stderr=log,
                text=True,
                start_new_session=True,
            )
        self.callback(kill, process)
        return process

    def start(self, *options):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.process = self.spawn("start", f"--port={port}", *options, stdout=subprocess.PIPE)
        self.printed = ""
        while "Ctrl-C" not in self.printed:
            line = self.process.stdout.readline()
            assert line, self.log.read_text()
            self.printed += line
        self.credentials = re.findall(r"(?:Username|Password): (\S+)", self.printed)
        return self

    def manage(self, *arguments):
        return subprocess.run([*MANAGE, *map(str, arguments)], env=self.env, capture_output=True, text=True)

    def run(self, code):
        """Runs code inside the site, with its models and tests.builders imported, and returns `result`."""
        opening = "import json\nfrom tests.builders import *\nresult = None"
        script = f"{opening}\n{dedent(code)}\nprint(json.dumps(result))"
        finished = self.manage("shell", "--verbosity=0", "--command", script)
        assert finished.returncode == 0, finished.stderr
        return json.loads(finished.stdout.splitlines()[-1])


def kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
