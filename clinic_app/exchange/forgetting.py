"""The imports' part in an erasure. Their tables refer to patients without foreign keys."""

import json
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from clinic_app.exchange import services
from clinic_app.exchange.erased import WITHHELD, mark_of_id, withhold_erased, without_erased
from clinic_app.exchange.models import Alias, Change, Hold, Import, Link, Problem, Source
from clinic_app.exchange.stage import Stage
from clinic_app.records.models import Erasure, Patient, Tombstone, searchable

# Shorter ids would match file names by chance.
SHORTEST_TELLING_ID = 5
NAMELESS = "[a file named after an erased patient]"


def forget_imported(erasure: Erasure, patients: Sequence[Patient]) -> list[Hold]:
    """Returns the holds on their ids, which the caller removes with all that hangs on them."""
    pks = [patient.pk for patient in patients]
    links = Link.objects.filter(patient_id__in=pks)
    ids = list(links.values_list("source_id", "kind", "key"))
    holds: list[Hold] = []
    names = [patient.number for patient in patients]
    for source_id, _, key in [each for each in ids if each[1] == "patients"]:
        aliases = Alias.objects.filter(source=source_id, key=key)
        ids += [(source_id, "patients", f"Patient?{alias.digest}") for alias in aliases]
        holds += Hold.objects.filter(source=source_id, key=key)
        names.append(key)
        aliases.delete()
    for source_id in {each[0] for each in ids}:
        visits = [key for source, kind, key in ids if (source, kind) == (source_id, "visits")]
        Alias.objects.filter(source=source_id, key__in=visits).delete()
    marks = (Tombstone(erasure=erasure, digest=mark_of_id(*each)) for each in ids)
    Tombstone.objects.bulk_create(marks, ignore_conflicts=True)
    links.delete()
    Change.objects.filter(patient_id__in=pks).delete()
    for source in Source.objects.filter(synthetic=erasure.synthetic):
        withhold_erased(Problem.objects.filter(run__source=source), source)
    telling = [[name] for name in names if len(name) >= SHORTEST_TELLING_ID]
    telling += [[p.family_name, *p.given_name.split()[:1]] for p in patients if p.family_name]
    for run in Import.objects.filter(source__synthetic=erasure.synthetic).select_related("source"):
        if run.state in services.UNCONFIRMED and may_hold_erased_rows(run):
            services.remove(run)
        else:
            unname_files(run, telling)
    return holds


def may_hold_erased_rows(run: Import) -> bool:
    """An upload that awaits confirmation is kept whole, so it goes unless all of it is known to be clear."""
    path = run.folder / "stage.sqlite3"
    if not run.folder.exists():
        return False
    if (
        run.state != Import.State.PREVIEWED
        or not path.exists()
        or run.problems.filter(cause=WITHHELD).exists()
    ):
        return True
    with closing(Stage(path)) as stage:
        done = 0
        while rows := stage.chunk_after(done):
            if len(without_erased(run, stage, rows)) < len(rows):
                return True
            done += len(rows)
    return False


def unname_files(run: Import, telling: list[list[str]]) -> None:
    """Some systems write a file for each patient, and name it after them."""

    def tells(text: str) -> bool:
        return any(all(searchable(word) in searchable(text) for word in words) for words in telling)

    def unnamed(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: unnamed(each) for name, each in value.items()}
        if isinstance(value, list):
            return [unnamed(each) for each in value]
        return NAMELESS if isinstance(value, str) and tells(value) else value

    values = {name: getattr(run, name) for name in ("title", "error", "survey")}
    if run.state not in Import.AT_WORK:
        values["paths"] = run.paths
    if tells(json.dumps(values, ensure_ascii=False)):
        Import.objects.filter(pk=run.pk).update(**unnamed(values))
    files = [name for name in run.problems.values_list("file", flat=True).distinct() if tells(name)]
    run.problems.filter(file__in=files).update(file=NAMELESS, cause=WITHHELD, cells={})
