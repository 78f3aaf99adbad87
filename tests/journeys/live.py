"""The whole product in real processes, on a database of its own."""

import atexit
import json
import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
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
def own_database(url, template="template1"):
    name = f"mindchart_journey_{uuid.uuid4().hex}"
    query(url, f"CREATE DATABASE {name} TEMPLATE {template}")
    try:
        yield urlsplit(url)._replace(path=name).geturl()
    finally:
        query(url, f"DROP DATABASE {name} WITH (FORCE)")


def query(database, sql):
    """`database` is Postgres's URL or SQLite's path."""
    if isinstance(database, Path):
        connection = sqlite3.connect(database, isolation_level=None, timeout=60)
    else:
        connection = psycopg.connect(database, autocommit=True)
    with closing(connection):
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else None


EMBEDDED = {"DATABASE_URL": "", "CELERY_BROKER_URL": ""}


class Site(ExitStack):
    """Uses Postgres and Redis where the environment names them, and otherwise the embedded defaults."""

    def __init__(self, folder, migrated=True, **variables):
        super().__init__()
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self.log = folder / "log.txt"
        self.embedded = folder / "home" / "mindchart.sqlite3"
        self.env = os.environ | {"MINDCHART_HOME": str(self.embedded.parent)} | variables
        url = self.env.get("DATABASE_URL", "")
        # A server that the test itself started would take its template with it.
        template = migrated and not variables.get("DATABASE_URL") and migrated_site(url)
        if url:
            name = template.env["DATABASE_URL"].rpartition("/")[2] if template else "template1"
            self.env["DATABASE_URL"] = self.enter_context(own_database(url, name))
        elif template:
            self.embedded.parent.mkdir(mode=0o700, exist_ok=True)
            shutil.copy(template.embedded, self.embedded)
        if migrated and not template:
            self.migrate()

    def migrate(self):
        finished = self.manage("migrate", "--skip-checks")
        assert finished.returncode == 0, finished.stderr

    def spawn(self, *arguments, stdout=subprocess.DEVNULL, program=MANAGE):
        with self.log.open("a") as log:
            process = subprocess.Popen(
                [*program, *arguments],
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

    def query(self, sql):
        """Much quicker than `run`, which has to start Django."""
        return query(self.env.get("DATABASE_URL") or self.embedded, sql)

    def count(self, rows):
        return self.query(f"SELECT count(*) FROM {rows}")[0][0]

    def run(self, code):
        """Runs code inside the site, with its models and tests.builders imported, and returns `result`."""
        opening = "import json\nfrom tests.builders import *\nresult = None"
        script = f"{opening}\n{dedent(code)}\nprint(json.dumps(result))"
        finished = self.manage("shell", "--verbosity=0", "--command", script)
        assert finished.returncode == 0, finished.stderr
        return json.loads(finished.stdout.splitlines()[-1])


@cache
def migrated_site(url):
    """Migrating takes seconds, so it is done once and each site starts from a copy."""
    site = Site(Path(tempfile.mkdtemp(prefix="mindchart-template-")), migrated=False, DATABASE_URL=url)
    site.callback(shutil.rmtree, site.folder)
    atexit.register(site.close)
    site.migrate()
    return site


def kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
