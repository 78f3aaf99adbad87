"""Labels as JSON Lines. With its `id` and `text`, the file is also an input for `analyze`."""

import json
from collections.abc import Iterator
from typing import Any

from clinic_app.accounts.models import User
from clinic_app.annotation.models import Project, Sheet
from clinic_app.annotation.selectors import sheets_shown_to
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event

CONTENT_TYPE = "application/x-ndjson"
SHEETS_AT_ONCE = 100


def exported_lines(actor: User, project: Project, *, originals: bool = False) -> Iterator[str]:
    """A line for each settled note or, with `originals`, for each finished sheet that the actor may see."""
    sheets = sheets_shown_to(actor).filter(item__project=project).exclude(finished_at=None)
    sheets = (sheets if originals else sheets.filter(is_final=True)).order_by("item", "pk")
    ids = list(sheets.values_list("pk", flat=True))
    audit.record(actor, Event.EXPORTED, file="labels.jsonl", project_id=project.pk)
    for at in range(0, len(ids), SHEETS_AT_ONCE):
        batch = list(
            sheets.filter(pk__in=ids[at : at + SHEETS_AT_ONCE]).select_related("item__revision__note")
        )
        patient_ids = (each.item.revision.note.patient_id for each in batch)
        audit.record_reads(actor, Event.EXPORTED, patient_ids, file="labels.jsonl", project_id=project.pk)
        yield from (json.dumps(line_of(project, each)) + "\n" for each in batch)


def line_of(project: Project, sheet: Sheet) -> dict[str, Any]:
    revision = sheet.item.revision
    return {
        "id": str(revision.note_id),
        **sheet.labels.as_json(),
        "patient": revision.note.patient_id,
        "purpose": project.purpose,
        "labeller": sheet.labeller.username,
        "adjudicated": sheet.is_adjudication,
        "imported": sheet.is_imported,
        "text": revision.text,
    }
