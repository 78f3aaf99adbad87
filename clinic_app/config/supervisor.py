"""Runs child processes until Ctrl-C, and starts again any that dies."""

import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable

RESTART_DELAY = 3
GRACE = 5


class Supervisor:
    def __init__(self, commands: dict[str, list[str]], on_demand: dict[str, Callable[[], bool]]) -> None:
        """A command named in `on_demand` is started only when its function says so, and may end."""
        self.commands = commands
        self.on_demand = on_demand
        self.children: dict[str, subprocess.Popen[bytes]] = {}
        self.stopping = threading.Event()

    def __enter__(self) -> "Supervisor":
        for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(each, lambda *_: self.stopping.set())
        for name in self.commands:
            if name not in self.on_demand:
                self._start(name)
        return self

    def __exit__(self, *_: object) -> None:
        for child in self.children.values():
            child.terminate()
        deadline = time.monotonic() + GRACE
        for child in self.children.values():
            try:
                child.wait(max(deadline - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()

    def wait_until(self, ready: Callable[[], bool]) -> bool:
        """False if the user stopped it, or a child died, before then."""
        while not ready():
            if self.stopping.wait(0.1) or self._dead():
                return False
        return True

    def keep_running(self) -> None:
        while not self.stopping.wait(0.5):
            for name in self._dead():
                if self.stopping.wait(RESTART_DELAY):
                    return
                print(f"The {name} stopped. Starting it again.", file=sys.stderr)
                self._start(name)
            for name, wanted in self.on_demand.items():
                if not self._is_running(name) and wanted():
                    self._start(name)

    def _dead(self) -> list[str]:
        return [name for name in self.commands if name not in self.on_demand and not self._is_running(name)]

    def _is_running(self, name: str) -> bool:
        return name in self.children and self.children[name].poll() is None

    def _start(self, name: str) -> None:
        self.children[name] = subprocess.Popen(
            self.commands[name], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
        )
