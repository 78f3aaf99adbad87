"""A Postgres and a Redis of one's own, which may be killed and emptied."""

import os
import shutil
import subprocess
import tempfile
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import pytest
import redis

from tests.journeys.live import free_port, wait_for

# Debian keeps the server's programs off the PATH.
SEARCHED = os.pathsep.join([*map(str, Path("/usr/lib/postgresql").glob("*/bin")), *os.get_exec_path()])
PG_CTL, REDIS_SERVER = shutil.which("pg_ctl", path=SEARCHED), shutil.which("redis-server")
needs_servers = pytest.mark.skipif(
    not (PG_CTL and REDIS_SERVER), reason="Install Postgres and Redis to run it."
)


class Postgres(AbstractContextManager):
    def __init__(self, within=None):
        self.folder, self.port = Path(tempfile.mkdtemp(dir=within)), free_port()
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"
        self.user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self.user:
            shutil.chown(self.folder, self.user)
        self.control("init", "-o", "-U postgres -A trust -E UTF8 --locale=C --no-sync --wal-segsize=1")
        self.start()

    def control(self, *arguments, check=True):
        command = [PG_CTL, "-s", "-D", self.folder, *arguments]
        return subprocess.run(command, user=self.user, cwd="/", check=check, stdout=subprocess.DEVNULL)

    def start(self):
        # A killed process loses nothing that it wrote, so only a power cut would need fsync.
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder} -c fsync=off"
        if self.control("status", check=False).returncode:
            self.control("start", "-l", os.devnull, "-o", options)

    def crash(self):
        self.control("stop", "-m", "immediate", check=False)

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder)


class Redis(AbstractContextManager):
    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis(port=self.port, host="127.0.0.1", retry=None)
        self.start()

    def start(self):
        command = [REDIS_SERVER, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_for(self.answers)

    def answers(self):
        with suppress(redis.ConnectionError):
            return self.client.info("server")["process_id"] == self.process.pid

    def crash(self):
        self.process.kill()
        self.process.wait()

    def __exit__(self, *_):
        self.crash()
