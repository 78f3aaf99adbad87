from datetime import timedelta

from clinic_app.exchange.models import Import
from clinic_app.exchange.running import advance
from clinic_app.exchange.services import ADVANCE_IMPORT, discard_forgotten
from clinic_app.jobs.registry import handles


@handles(ADVANCE_IMPORT)
def advance_imports(import_ids: list[int]) -> None:
    for run in Import.objects.filter(pk__in=import_ids):
        advance(run)


@handles("discard_forgotten_imports", every=timedelta(hours=1))
def tidy(_: list[int]) -> None:
    discard_forgotten()
