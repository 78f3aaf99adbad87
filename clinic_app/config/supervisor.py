"""Runs child processes until Ctrl-C, and starts again any that dies."""

import math
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

RESTART_DELAY = 3
# For a child that died as it started, which it is likely to do again.
SLOW_RESTART_DELAY = 15
GRACE = 5


@dataclass
class Child:
    name: str
    command: list[str]
    # With this, it is started only when there is something for it to do, and may end.
    is_wanted: Callable[[], bool] | None = None
    process: subprocess.Popen[bytes] | None = None
    start_at: float = 0
    started_at: float = -math.inf
    has_failed_before: bool = False

    def tend(self) -> None:
        now = time.monotonic()
        if self.process and self.process.poll() is not None:
            if self.process.returncode or not self.is_wanted:
                is_failing = self.has_failed_before and now < self.started_at + SLOW_RESTART_DELAY
                delay = SLOW_RESTART_DELAY if is_failing else RESTART_DELAY
                self.start_at, self.has_failed_before = now + delay, True
                print(f"The {self.name} stopped. Starting it again in {delay} seconds.", file=sys.stderr)
            self.process = None
        if not self.process and now >= self.start_at and (not self.is_wanted or self.is_wanted()):
            self.process = subprocess.Popen(self.command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
            self.started_at = now

    @property
    def is_running(self) -> bool:
        return self.process is not None and self.process.poll() is None


class Supervisor:
    def __init__(self, children: list[Child]) -> None:
        self.children = children
        self.stopping = threading.Event()

    def __enter__(self) -> "Supervisor":
        for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(each, lambda *_: self.stopping.set())
        for child in self.children:
            child.tend()
        return self

    def __exit__(self, *_: object) -> None:
        processes = [child.process for child in self.children if child.process]
        for process in processes:
            process.terminate()
        deadline = time.monotonic() + GRACE
        for process in processes:
            try:
                process.wait(max(deadline - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def wait_for(self, child: Child, ready: Callable[[], bool]) -> bool:
        """False if the user stopped it, or the child died, before it was ready."""
        while not ready():
            if self.stopping.wait(0.1) or not child.is_running:
                return False
        return True

    def keep_running(self) -> None:
        while not self.stopping.wait(0.5):
            for child in self.children:
                child.tend()
