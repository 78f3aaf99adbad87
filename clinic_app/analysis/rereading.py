"""Reading old notes again after the model has changed.

Until its turn a note keeps its earlier findings. Corrections are applied to the new reading, no alert is
withdrawn, and only a note that is recent enough to raise an alert when it is saved can raise one now.
"""

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Length

from clinic_app.analysis.active import active_reader
from clinic_app.analysis.reading import current_revisions, read_notes
from clinic_app.jobs.models import Job, Priority
from clinic_app.jobs.services import enqueue
from clinic_app.records.models import Revision, TeamPeriod

PLAN = "plan_rereading"
# By `synthetic`. Not the job of a new note, since clinicians are told how many of those are waiting.
REREAD = {False: "reread_note", True: "reread_demo_note"}
CHUNK = 2000


def request_rereading(synthetic: bool) -> None:
    enqueue(PLAN, {int(synthetic): 0}, Priority.LONG)


def outdated(synthetic: bool) -> QuerySet[Revision]:
    revisions = current_revisions().filter(note__patient__synthetic=synthetic, note__in_error=False)
    return revisions.exclude(reading__model_version=active_reader(synthetic).version)


def queue_outdated(synthetic: bool) -> int:
    """Patients who are with a team go first, and then the newest notes. It replaces any earlier plan."""
    Job.objects.filter(kind=REREAD[synthetic]).delete()
    is_active = Exists(TeamPeriod.objects.filter(patient=OuterRef("note__patient"), end=None))
    in_order = outdated(synthetic).order_by(is_active.desc(), "-note__date")
    rows = list(in_order.values_list("note", Length("text")))
    for first in range(0, len(rows), CHUNK):
        with transaction.atomic():
            enqueue(REREAD[synthetic], dict(rows[first : first + CHUNK]), Priority.BACKLOG)
    return len(rows)


def reread(synthetic: bool, note_ids: list[int]) -> None:
    """It loops, because the model may be changed again while a batch is being read."""
    while due := list(outdated(synthetic).filter(note__in=note_ids).values_list("note", flat=True)):
        read_notes(due)


def is_being_planned(synthetic: bool) -> bool:
    return Job.objects.filter(kind=PLAN, subject_id=int(synthetic), failed=False).exists()


def notes_left(synthetic: bool, *, failed: bool = False) -> int:
    return Job.objects.filter(kind=REREAD[synthetic], failed=failed).count()
