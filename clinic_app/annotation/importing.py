"""Labels from JSON Lines in the form that `analyze` writes. A file is stored whole or not at all."""

import json
from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.annotation.labels import Labels, label_of
from clinic_app.annotation.models import Item, Project, Sheet
from clinic_app.annotation.sheets import settle
from clinic_app.annotation.vocabulary import check_score, spans_in
from clinic_app.core.errors import Refusal
from clinic_app.records.models import Revision
from ml_engine.codebook import SYNDROMES, Assertion


@dataclass(frozen=True)
class Line:
    id: str
    text: str | None
    labels: Labels
    has_scores: bool  # So a model wrote it.


def parse_line(line: str) -> Line:
    record = fields_of(line)
    # An empty list says that nothing was found. A line with neither list is more likely another tool's.
    mentions: dict[str, Any] = (
        {"factors": [], "syndromes": []} if record.keys() & {"factors", "syndromes"} else {}
    )
    match {"functioning": {}, "text": None} | mentions | record:
        case {
            "id": str() | int() as note_id,
            "factors": list(factors),
            "syndromes": list(syndromes),
            "functioning": dict(functioning),
            "text": str() | None as text,
        } if all(isinstance(each, dict) for each in factors + syndromes) and str(note_id).isprintable():
            spans = spans_in([row_of(each) for each in factors + syndromes])
            rating, stated = (whole(functioning.get(name)) for name in ("rating", "stated_gaf"))
            scores = rating, None if stated == 0 else stated  # As in a record, a GAF of 0 is no score.
            for score in scores:
                check_score(score)
            has_scores = any("score" in each for each in factors + syndromes)
            return Line(str(note_id).strip(), text, Labels(tuple(sorted(set(spans))), *scores), has_scores)
        case {"error": _}:
            raise Refusal("It is a note that `analyze` could not read. Take the line out.")
    raise Refusal("Expected a JSON object with an `id` and a list of `factors`, as `analyze` writes.")


def fields_of(line: str) -> dict[str, Any]:
    """Without those that are null, which is how tables write what is missing."""
    if line.lstrip().startswith("[") or line.strip() == "{":
        raise Refusal("Put each note's whole object on a line of its own, with no list around them.")
    try:
        record = json.loads(line, strict=False)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise Refusal("It is not a JSON object.")
    return {name: value for name, value in record.items() if value is not None}


def whole(number: Any) -> Any:
    """pandas writes 55 as 55.0 in a column that has gaps."""
    return int(number) if isinstance(number, float) and number.is_integer() else number


def row_of(mention: dict[str, Any]) -> list[Any]:
    """A mention without an assertion is present."""
    code, assertion = mention.get("code"), mention.get("assertion") or Assertion.PRESENT
    if isinstance(code, str) and code in SYNDROMES:
        if assertion not in list(Assertion):
            raise Refusal(f"A syndrome's `assertion` is one of: {', '.join(Assertion)}.")
        code = label_of(code, assertion)
    elif assertion != Assertion.PRESENT:
        raise Refusal(
            "Only the ten syndromes take an `assertion`. A denial or a history is a factor of its own."
        )
    return [whole(mention.get("start")), whole(mention.get("end")), code]


class Importer:
    """Puts labels on the actor's sheets in a locked project. It never replaces labels that are there."""

    def __init__(self, actor: User, project: Project, note_ids: list[int], trainable: set[int]) -> None:
        self.actor, self.project, self.trainable = actor, project, trainable
        items = Item.objects.filter(revision__note__in=note_ids).select_related("revision", "project")
        self.items = {item.revision.note_id: item for item in items.prefetch_related("sheets")}
        self.added: list[Sheet] = []
        self.counts = Counter(imported=0, unchanged=0)

    def take(self, revision: Revision, line: Line) -> None:
        if line.has_scores and (self.project.is_test or self.project.is_double):
            raise Refusal("It has a model's scores, and a blind project takes only people's labels.")
        item = self.items.get(revision.note_id)
        if not item:
            self.added.append(self.filled(Sheet(item=self.new_item(revision), is_final=True), line.labels))
            return
        if item.revision_id != revision.pk:
            raise Refusal("Another revision of the note is being labelled.")
        # A colleague's unrevealed labels are not compared, or a refusal would tell what they are.
        known = [each for each in item.sheets.all() if each.is_final or each.labeller_id == self.actor.pk]
        if any(each.finished_at and each.labels.as_json() == line.labels.as_json() for each in known):
            self.counts["unchanged"] += 1
            return
        if item.project != self.project:
            raise Refusal(f"The note is in the project “{item.project}”.")
        match [each for each in known if each.labeller_id == self.actor.pk and not each.is_handed_on]:
            case [Sheet(version=0, finished_at=None, is_adjudication=False) as sheet]:
                self.filled(sheet, line.labels).save()
                settle(item)
            case []:
                raise Refusal("The note is not assigned to you.")
            case _:
                raise Refusal("You have labelled the note otherwise, and an import replaces nothing.")

    def new_item(self, revision: Revision) -> Item:
        if self.project.is_test or self.project.is_double:
            raise Refusal("The note is not among those drawn for this project.")
        if revision.note.patient_id not in self.trainable:
            raise Refusal("The patient is in a test set, so these labels cannot be used for training.")
        return Item(project=self.project, revision=revision, state=Item.State.SETTLED)

    def filled(self, sheet: Sheet, labels: Labels) -> Sheet:
        sheet.spans, sheet.rating, sheet.stated_gaf = labels.spans, labels.rating, labels.stated_gaf
        sheet.labeller, sheet.is_imported, sheet.version, sheet.finished_at = (
            self.actor,
            True,
            1,
            timezone.now(),
        )
        self.counts["imported"] += 1
        return sheet

    def finish(self) -> None:
        Item.objects.bulk_create(sheet.item for sheet in self.added)
        Sheet.objects.bulk_create(self.added)
