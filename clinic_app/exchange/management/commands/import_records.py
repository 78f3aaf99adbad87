import json
import time
from argparse import ArgumentParser
from dataclasses import fields
from datetime import date
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from clinic_app.core.errors import Refusal
from clinic_app.exchange.models import Import
from clinic_app.exchange.report import rejects_as_csv, report_of
from clinic_app.exchange.running import advance
from clinic_app.exchange.services import Options, import_paths, remove
from ml_engine.files.dates import Order

PROBLEMS_SHOWN = 20
SECONDS_BETWEEN_REPORTS = 5


class Command(BaseCommand):
    help = "Imports tables, notes with a manifest, FHIR or OMOP, and prints the counts as JSON."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("paths", nargs="+", type=Path, metavar="PATH", help="Files, folders or archives.")
        add("--team", required=True, help="Takes the patients who have no team period. Created if need be.")
        add("--dry-run", action="store_true", help="Count and check, but store nothing.")
        add("--source", default="", help="The system that the ids belong to, if you have more than one.")
        add("--any-team", action="store_true", help="The files may change patients of other teams.")
        add("--one-off", action="store_true", help="A new source is not a feed, and is never late.")
        add("--complete-to", type=date.fromisoformat, metavar="DATE", help="The last day that is covered.")
        add("--date-order", choices=list(Order), default="", help="For dates such as 03/04/2024.")
        add("--rejects", type=Path, metavar="FILE", help="Write the rows that were not loaded, as CSV.")

    def handle(self, *, paths: list[Path], rejects: Path | None, **given: Any) -> None:
        options = Options(**{each.name: given[each.name] for each in fields(Options)})
        if rejects and (rejects.is_dir() or not rejects.parent.is_dir()):
            raise CommandError(f"{rejects} cannot be written.")
        require_migrations()
        try:
            run = import_paths(options=options, paths=paths)
        except Refusal as refusal:
            raise CommandError(refusal) from refusal
        self.reported_at = time.monotonic()
        try:
            advance(run, self.show_progress)
            if run.state == Import.State.QUESTIONS:
                advice = "Nothing was imported: see --date-order, or map columns on the Imports page."
                raise CommandError(f"{run.survey['questions'][0]} {advice}")
            if run.state == Import.State.REFUSED:
                raise CommandError(run.error)
            self.show_result(run, rejects)
        except KeyboardInterrupt:
            raise CommandError("Stopped. Run it again to finish; nothing will be stored twice.") from None
        finally:
            if run.state != Import.State.DONE and not run.wrote:
                remove(run)

    def show_progress(self, run: Import) -> None:
        if time.monotonic() > self.reported_at + SECONDS_BETWEEN_REPORTS:
            self.reported_at = time.monotonic()
            so_far = (
                f"Loading: {run.percent_done}%" if run.rows_in_all else f"Reading: {run.rows_done:,} rows"
            )
            self.stderr.write(so_far, style_func=str)

    def show_result(self, run: Import, rejects: Path | None) -> None:
        report = report_of(run)
        for problem in run.problems.order_by("pk")[:PROBLEMS_SHOWN]:
            self.stderr.write(str(problem), style_func=str)
        if rejects:
            with rejects.open("w", encoding="utf-8", newline="") as file:
                file.writelines(rejects_as_csv(run))
        elif report["rejected"] > PROBLEMS_SHOWN:
            more = report["rejected"] - PROBLEMS_SHOWN
            self.stderr.write(f"And {more:,} more. --rejects FILE lists them all.", style_func=str)
        self.stdout.write(json.dumps(report))


def require_migrations() -> None:
    """The embedded database is ours to migrate. A server's is migrated when its owner chooses."""
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        if connection.vendor != "sqlite":
            raise CommandError("The database is not up to date. Run the migrate command first.")
        call_command("migrate", verbosity=0, skip_checks=True)
