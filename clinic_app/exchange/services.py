"""Starting, confirming and undoing imports."""

import os
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import zip_longest
from pathlib import Path

from django.core.files.storage import FileSystemStorage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.errors import Refusal, Stale
from clinic_app.exchange.models import Import, Layout, Link, Source
from clinic_app.exchange.rows import storable
from clinic_app.exchange.selectors import is_stalled
from clinic_app.jobs.models import Priority
from clinic_app.jobs.services import enqueue

State = Import.State
ADVANCE_IMPORT = "advance_import"
MAX_UPLOAD_BYTES = 4 << 30
KEEP_UNCONFIRMED = timedelta(days=7)
UNCONFIRMED = (State.QUESTIONS, State.PREVIEWED, State.REFUSED)


@dataclass(frozen=True)
class Options:
    team: str
    source: str = ""
    any_team: bool = False
    one_off: bool = False
    complete_to: date | None = None
    date_order: str = ""
    dry_run: bool = False


@transaction.atomic
def open_import(*, actor: User | None, options: Options, names: Sequence[str]) -> Import:
    team, source = (" ".join(storable(each).split()) for each in (options.team, options.source))
    if not team or max(len(team), len(source)) > 100:
        raise Refusal("Name the team. A team's or source's name has at most 100 characters.")
    if options.complete_to and options.complete_to > timezone.localdate():
        raise Refusal("An extract cannot be complete to a date in the future.")
    source = source or Source.DEFAULT_NAME
    when_new = {"name": source} | ({"late_after_days": None} if options.one_off else {})
    run = Import.objects.create(
        source=Source.objects.get_or_create(
            when_new, name__iexact=source, synthetic=bool(actor and actor.synthetic)
        )[0],
        team_name=team,
        any_team=options.any_team,
        complete_to=options.complete_to,
        date_order=options.date_order,
        title=storable(", ".join(names))[:200],
        started_by=actor,
        state=State.CHECKING if options.dry_run else State.IMPORTING,
    )
    if not options.dry_run:
        audit.record(actor, Event.IMPORT_STARTED, import_id=run.pk)
    return run


def import_paths(*, options: Options, paths: Sequence[Path]) -> Import:
    """For the command, which reads the files where they lie and does the work itself."""
    run = open_import(actor=None, options=options, names=[path.resolve().name for path in paths])
    run.move(paths=[str(path.resolve()) for path in paths])
    return run


def check_upload_size(content_length: str) -> None:
    """Called before the body is read."""
    if content_length.isdecimal() and int(content_length[:20]) > MAX_UPLOAD_BYTES:
        raise Refusal(f"An upload is at most {MAX_UPLOAD_BYTES >> 30} GB. Zip it, or use import_records.")


def import_uploads(
    *, actor: User, options: Options, files: Sequence[UploadedFile], dates: Sequence[date] = ()
) -> Import:
    """`dates` are the days on which the files were last saved, where the sender knows them."""
    run = open_import(actor=actor, options=options, names=[file.name or "" for file in files])
    shutil.rmtree(run.folder, ignore_errors=True)  # A database that was restored gives out numbers again.
    storage = FileSystemStorage(run.folder / "files")
    try:
        for file, day in zip_longest(files, dates[: len(files)]):
            name = storage.save(storable(file.name or "")[-120:].lstrip(".") or "file", file)
            if day and day.year > 1970:
                os.utime(storage.path(name), (time.mktime(day.timetuple()),) * 2)
    except OSError as error:
        remove(run)
        raise Refusal(f"The files cannot be stored: {error.strerror}.") from error
    with transaction.atomic():
        # Relative to the import's folder, which a worker's machine or a restored clinic may have elsewhere.
        queue(run, paths=["files"])
    return run


def queue(run: Import, **values: object) -> None:
    run.move(error="", **values)
    enqueue(ADVANCE_IMPORT, {run.pk: 0}, Priority.LONG)


def locked(run: Import, *states: str, or_stalled: bool = False) -> None:
    run.refresh_from_db(from_queryset=Import.objects.select_for_update(no_key=True))
    if run.state not in states and not (or_stalled and is_stalled(run)):
        raise Stale(f"That cannot be done now: the import's state is “{run.get_state_display()}”.")


@transaction.atomic
def confirm(*, actor: User, run: Import) -> None:
    """Turns a dry run into the real one, which compares with the record afresh."""
    locked(run, State.PREVIEWED)
    run.problems.filter(from_loading=True).delete()
    queue(run, state=State.IMPORTING, started_by=actor, rows_done=0, tally={})
    audit.record(actor, Event.IMPORT_STARTED, import_id=run.pk)


@transaction.atomic
def resume(*, run: Import) -> None:
    locked(run, or_stalled=True)
    queue(run)


@transaction.atomic
def check_again(*, actor: User, run: Import, layout: Layout) -> None:
    locked(run, State.QUESTIONS, State.PREVIEWED)
    values = {"table": layout.table, "columns": layout.columns, "date_order": layout.date_order}
    Layout.objects.update_or_create(source=run.source, signature=layout.signature, defaults=values)
    audit.record(actor, Event.SETTINGS_CHANGED, setting="column mapping", import_id=run.pk)
    queue(
        run,
        state=State.CHECKING,
        rows_done=0,
        rows_in_all=None,
        date_order="" if layout.date_order else run.date_order,
    )


@transaction.atomic
def undo_import(*, actor: User, run: Import) -> None:
    locked(run, State.DONE, or_stalled=run.wrote)
    work = run.changes.filter(undone=False).count() + Link.objects.filter(created_by=run.pk).count()
    queue(run, state=State.UNDOING, undone_by=actor, rows_done=0, rows_in_all=work)
    audit.record(actor, Event.IMPORT_UNDONE, import_id=run.pk)


@transaction.atomic
def discard(*, run: Import) -> None:
    locked(run, *UNCONFIRMED, or_stalled=not run.wrote)
    remove(run)


def remove(run: Import) -> None:
    """Leaves no trace of an import that stored nothing."""
    shutil.rmtree(run.folder, ignore_errors=True)
    Import.objects.filter(pk=run.pk).delete()
    Source.objects.filter(pk=run.source_id, imports=None, layouts=None).delete()


def discard_forgotten() -> None:
    """Uploads are clinical records, and should not lie on disk for ever."""
    for run in Import.objects.filter(state__in=UNCONFIRMED, moved_at__lt=timezone.now() - KEEP_UNCONFIRMED):
        discard(run=run)
