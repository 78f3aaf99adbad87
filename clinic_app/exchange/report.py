"""What an import did, or would do, as the command prints it and the page and API show it."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any

from django.http import StreamingHttpResponse

from clinic_app.accounts.models import User
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.exchange.loading.tally import Tally
from clinic_app.exchange.models import Import
from clinic_app.exchange.schema import KINDS, TABLES
from ml_engine.files.formulas import defused

OUTCOMES = ("created", "updated", "unchanged")
COLUMNS = list(
    dict.fromkeys(["id", *(name for table in TABLES.values() for name in table.columns), "name", "row"])
)


def report_of(run: Import) -> dict[str, Any]:
    tally, survey = Tally(**run.tally), run.survey
    repeats = Counter(survey.get("repeats", {}))
    repeats["patients"] += repeats.pop("deaths", 0)
    tally.outcomes.update({f"{kind} unchanged": count for kind, count in repeats.items()})
    tally.remarks.update(
        survey.get("remarks", {}) | {"Rows that repeat an id within this import": repeats.total()}
    )
    codes = survey.get("unmapped_codes", [])
    return {
        **{kind: {each: tally.outcomes[f"{kind} {each}"] for each in OUTCOMES} for kind in KINDS},
        "rejected": tally.rejected + survey.get("rejected", 0),
        "held": tally.held,
        "new_teams": tally.new_teams,
        "unmapped_diagnoses": survey.get("unmapped", 0),
        "unmapped_codes": [
            dict(zip(("system", "code", "description", "count"), c, strict=True)) for c in codes
        ],
        "unused": survey.get("unused", {}),
        "unused_columns": {
            f["name"]: f["unused_columns"] for f in survey.get("files", []) if f.get("unused_columns")
        },
        "remarks": dict(+tally.remarks),
    }


def rejects_download(actor: User, run: Import) -> StreamingHttpResponse:
    audit.record(actor, Event.EXPORTED, file="rejects.csv", import_id=run.pk)
    headers = {"Content-Disposition": f'attachment; filename="import-{run.pk}-rejects.csv"'}
    return StreamingHttpResponse(rejects_as_csv(run), content_type="text/csv; charset=utf-8", headers=headers)


def rejects_as_csv(run: Import) -> Iterator[str]:
    problems = run.problems.order_by("file", "line", "pk").defer("held_row")
    given = {name for cells in problems.values_list("cells", flat=True).iterator(500) for name in cells}
    columns = [name for name in COLUMNS if name in given and name != "file"]
    rows: Iterator[list[Any]] = (
        [p.file, p.line, p.cause, *map(p.cells.get, columns)] for p in problems.iterator(500)
    )
    yield "\ufeff"  # Without it, Excel takes the file for Windows-1252.
    for row in chain([["file", "line", "cause", *columns]], rows):
        csv.writer(line := io.StringIO()).writerow(defused(str(cell or "")) for cell in row)
        yield line.getvalue()
