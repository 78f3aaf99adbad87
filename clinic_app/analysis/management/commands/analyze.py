import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from ml_engine.files import InputError
from ml_engine.reader import PackError
from ml_engine.reader.batch import analyze_files

MAX_THREADS = 256


class Command(BaseCommand):
    help = "Reads notes from .jsonl, .csv or .txt files and prints one JSON line for each. Needs no database."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        parser.add_argument("--threads", type=int, default=1, help="How many cores to use.")

    def handle(self, *, files: list[Path], threads: int, **options: Any) -> None:
        if not 1 <= threads <= MAX_THREADS:
            raise CommandError(f"--threads must be from 1 to {MAX_THREADS}.")
        # Held back by one, so that a single refusal is a single line.
        problem = None
        try:
            for result in analyze_files(files, threads):
                if "error" in result:
                    self.report(problem)
                    problem = result["error"]
                else:
                    self.stdout.write(json.dumps(result))
        except (InputError, PackError) as error:
            self.report(problem)
            problem = str(error)
        if problem:
            raise CommandError(problem)

    def report(self, problem: str | None) -> None:
        if problem:
            self.stderr.write(problem)
