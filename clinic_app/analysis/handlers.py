from contextlib import suppress
from functools import partial

from clinic_app.analysis import rereading
from clinic_app.analysis.active import active_reader
from clinic_app.analysis.reading import read_notes
from clinic_app.jobs.models import Lane
from clinic_app.jobs.registry import handles, preparations
from clinic_app.records.notes import READ_NOTE
from clinic_app.registry.files import DamagedModel

handles(READ_NOTE)(read_notes)


def load_reader() -> None:
    # With a damaged model the worker still starts, so that it reads again after a roll-back.
    with suppress(DamagedModel):
        active_reader(synthetic=False)


preparations[Lane.NOTES].append(load_reader)
for synthetic, job in rereading.REREAD.items():
    handles(job)(partial(rereading.reread, synthetic))


@handles(rereading.PLAN)
def plan_rereading(clinics: list[int]) -> None:
    """The subject is 1 for the demo and 0 for the real clinic."""
    for synthetic in clinics:
        rereading.queue_outdated(bool(synthetic))
