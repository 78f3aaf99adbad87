"""Taking an import to its next resting state. The page, the API and the command all come through here."""

import fcntl
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from django.db import connection, transaction

from clinic_app.core.errors import Refusal
from clinic_app.exchange.erased import LEFT_OUT, mark_of_id, withhold_erased, without_erased
from clinic_app.exchange.feeds import rebuild_feeds
from clinic_app.exchange.loading import entries
from clinic_app.exchange.loading.chunk import Chunk
from clinic_app.exchange.loading.patients import Patients
from clinic_app.exchange.loading.periods import Care, Periods
from clinic_app.exchange.loading.tally import Tally
from clinic_app.exchange.models import Alias, Import
from clinic_app.exchange.reading.files import read_into_stage
from clinic_app.exchange.stage import Stage
from clinic_app.exchange.undoing import undo
from clinic_app.records.erased import erasures_of

State = Import.State
# SQLite has one writer, and those who wait look in only ten times a second. Without a gap they would starve.
LARGE_CHUNK, WRITERS_TURN_SECONDS = 200, 0.11
LOADERS: dict[str, Callable[[Chunk], Any]] = {
    "patients": Patients,
    "periods": Periods,
    "care": Care,
    "visits": entries.Visits,
    "ratings": entries.Ratings,
    "diagnoses": entries.Diagnoses,
    "medications": entries.Medications,
    "referrals": entries.Referrals,
    "interventions": entries.Interventions,
    "notes": entries.Notes,
}


def advance(run: Import, on_progress: Callable[[Import], None] = lambda run: None) -> None:
    """Safe to call again after a kill at any point: it goes on from the last chunk stored."""
    with one_at_a_time(run):
        run.refresh_from_db()
        if run.state == State.UNDOING:
            undo(run)
        elif run.state in Import.AT_WORK:
            try:
                read_and_load(run, on_progress)
            except Refusal as refusal:
                run.move(state=State.REFUSED, error=str(refusal))
            withhold_erased(run.problems.all(), run.source)
        if run.state in (State.DONE, State.UNDONE, State.REFUSED):
            shutil.rmtree(run.folder, ignore_errors=True)


@contextmanager
def one_at_a_time(run: Import) -> Iterator[None]:
    """A file lock, which the system frees when its holder is killed."""
    run.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (run.folder.parent / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def read_and_load(run: Import, on_progress: Callable[[Import], None]) -> None:
    path, dry = run.folder / "stage.sqlite3", run.state == State.CHECKING
    if run.rows_in_all is None or not path.exists():
        read_into_stage(run, path, on_progress)
    if run.survey["questions"]:
        run.move(state=State.QUESTIONS)
        return
    with closing(Stage(path)) as stage:
        while rows := stage.chunk_after(run.rows_done):
            with transaction.atomic():
                tally, kept = Tally(**run.tally), without_erased(run, stage, rows)
                if len(kept) < len(rows) and rows[0].kind != "care":
                    tally.remarks[LEFT_OUT] += len(rows) - len(kept)
                if kept:
                    chunk = Chunk(run, stage, kept, tally, dry=dry)
                    LOADERS[rows[0].kind](chunk).load()
                    chunk.close()
                run.move(rows_done=run.rows_done + len(rows), tally=vars(tally), wrote=not dry)
            on_progress(run)
            if connection.vendor == "sqlite" and len(rows) >= LARGE_CHUNK:
                time.sleep(WRITERS_TURN_SECONDS)
        if not dry:
            keep_aliases(run, stage)
    with transaction.atomic():
        tally = Tally(**run.tally)
        # Files with no rows still speak for their team.
        tally.team_named(run.team_name, synthetic=run.source.synthetic, dry=dry)
        run.move(state=State.PREVIEWED if dry else State.DONE, tally=vars(tally))
        if not dry:
            rebuild_feeds(run.source)


def keep_aliases(run: Import, stage: Stage) -> None:
    names = stage.lasting_names()
    while chunk := names.fetchmany(2000):
        marks = [
            mark_of_id(run.source_id, "patients" if name.startswith("Patient") else "visits", key)
            for name, key in chunk
        ]
        erased = erasures_of(marks)
        aliases = (
            Alias(source=run.source, digest=name.partition("?")[2], key=key[:200])
            for (name, key), mark in zip(chunk, marks, strict=True)
            if mark not in erased
        )
        Alias.objects.bulk_create(aliases, ignore_conflicts=True)
