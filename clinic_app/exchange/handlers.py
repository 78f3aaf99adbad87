from datetime import timedelta

from clinic_app.exchange.models import Import
from clinic_app.exchange.running import advance
from clinic_app.exchange.services import ADVANCE_IMPORT, discard_forgotten
from clinic_app.jobs.registry import handles
from clinic_app.jobs.services import forgive_attempts


@handles(ADVANCE_IMPORT)
def advance_imports(import_ids: list[int]) -> None:
    for run in Import.objects.filter(pk__in=import_ids):
        advance(run, on_progress=count_as_progress)


def count_as_progress(run: Import) -> None:
    """Loading goes on from the last chunk, however often its worker is killed. Reading starts afresh."""
    if run.rows_in_all is not None:
        forgive_attempts(ADVANCE_IMPORT, run.pk)


@handles("discard_forgotten_imports", every=timedelta(hours=1))
def tidy(_: list[int]) -> None:
    discard_forgotten()
