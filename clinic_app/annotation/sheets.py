"""Labelling a whole note. A save names what to add and remove, so one tab never wipes another's work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from django.db import transaction
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.annotation.labels import Span
from clinic_app.annotation.models import Item, Sheet
from clinic_app.annotation.projects import lock_project
from clinic_app.annotation.suggestions import suggestions_for
from clinic_app.annotation.vocabulary import MAX_SPANS, check_score, check_spans, offered_labels
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.errors import Refusal, Stale

SCORES = {"rating": "rating", "stated_gaf": "stated GAF"}


@dataclass(frozen=True)
class Edit:
    add: Sequence[Span] = ()
    remove: Sequence[Span] = ()
    # For `rating` or `stated_gaf`: the value that the labeller saw, and the new one.
    scores: Mapping[str, tuple[int | None, int | None]] = field(default_factory=dict)


def own_sheet(actor: User, item: Item) -> Sheet | None:
    """The actor's adjudication if there is one, else their own labels."""
    return item.sheets.filter(labeller=actor, is_handed_on=False).order_by("is_adjudication").last()


def open_sheet(actor: User, item: Item) -> Sheet | None:
    """Like `own_sheet`, with the suggestions filled in at the first opening if the project shows them."""
    sheet = own_sheet(actor, item)
    if sheet and item.project.shows_suggestions and not sheet.is_adjudication:
        untouched = Sheet.objects.filter(pk=sheet.pk, version=0, is_prefilled=False)
        if untouched.exists():
            suggested = suggestions_for(item.revision, actor.synthetic)
            untouched.update(spans=suggested.spans, stated_gaf=suggested.stated_gaf, is_prefilled=True)
            sheet.refresh_from_db()
    return sheet


@transaction.atomic
def edit_sheet(*, actor: User, item: Item, edit: Edit) -> Sheet:
    sheet = locked_sheet(actor, item)
    if sheet.finished_at:
        raise Stale("You have finished this note. Reopen it to change it.")
    check_spans(edit.add, item.revision.text, offered_labels(actor.synthetic))
    sheet.spans = sorted(set(sheet.labels.spans).difference(edit.remove).union(edit.add))
    if len(sheet.spans) > MAX_SPANS:
        raise Refusal(f"A note takes up to {MAX_SPANS:,} labels.")
    for name, (seen, new) in edit.scores.items():
        check_score(new)
        if getattr(sheet, name) not in (seen, new):
            raise Stale(f"The {SCORES[name]} was changed in another tab. Yours was not saved.")
        setattr(sheet, name, new)
    return save(actor, item, sheet, Event.LABEL_SAVED)


@transaction.atomic
def finish_sheet(*, actor: User, item: Item, seen_version: int) -> Sheet:
    sheet = locked_sheet(actor, item)
    if sheet.finished_at:
        return sheet
    if sheet.version != seen_version:
        raise Stale("These labels were changed in another tab. Look them over, then finish.")
    if sheet.is_adjudication:
        refuse_if_adjudicated(item)
    sheet.finished_at = timezone.now()
    save(actor, item, sheet, Event.LABELS_ADJUDICATED if sheet.is_adjudication else Event.LABEL_SAVED)
    settle(item)
    return sheet


@transaction.atomic
def reopen_sheet(*, actor: User, item: Item) -> Sheet:
    sheet = locked_sheet(actor, item)
    if not may_reopen(item, sheet):
        raise Refusal(
            "These labels have been compared, and are kept as they are. Adjudicate the note instead."
        )
    sheet.finished_at = None
    save(actor, item, sheet, Event.LABEL_SAVED)
    settle(item)
    return sheet


def may_reopen(item: Item, sheet: Sheet) -> bool:
    """Not once a colleague's labels could have been seen, which would spoil the measure of agreement."""
    if sheet.is_adjudication or item.state == Item.State.OPEN:
        return True
    return not item.project.is_double and not item.sheets.filter(is_adjudication=True).exists()


@transaction.atomic
def begin_adjudication(*, actor: User, item: Item) -> Sheet:
    """A new sheet, holding what the labellers agree on. Their own sheets are never changed."""
    lock_project(item.project)
    item.refresh_from_db(fields=["state"])
    if item.state == Item.State.OPEN:
        raise Refusal("This note is still being labelled.")
    if begun := item.sheets.filter(labeller=actor, is_adjudication=True).first():
        return begun
    refuse_if_adjudicated(item)
    first, *others = (
        each.labels for each in item.sheets.filter(is_adjudication=False).exclude(finished_at=None)
    )
    return item.sheets.create(
        labeller=actor,
        is_adjudication=True,
        spans=[span for span in first.spans if all(span.label in each.found for each in others)],
        rating=first.rating if all(each.is_severe == first.is_severe for each in others) else None,
        stated_gaf=first.stated_gaf if all(each.stated_gaf == first.stated_gaf for each in others) else None,
    )


def refuse_if_adjudicated(item: Item) -> None:
    if done := item.sheets.filter(is_adjudication=True).exclude(finished_at=None).first():
        raise Stale(f"{done.labeller} has adjudicated this note already.")


def locked_sheet(actor: User, item: Item) -> Sheet:
    lock_project(item.project)
    item.refresh_from_db(fields=["state"])
    if sheet := own_sheet(actor, item):
        return sheet
    raise Refusal("This note is not assigned to you.")


def save(actor: User, item: Item, sheet: Sheet, event: Event) -> Sheet:
    sheet.version += 1
    sheet.save()
    note = item.revision.note
    audit.record_reads(actor, event, [note.patient_id], note_id=note.pk, project_id=item.project_id)
    return sheet


def settle(item: Item) -> None:
    """Works out the note's state, and which sheet stands for it."""
    finished = list(item.sheets.exclude(finished_at=None))
    final = next((each for each in finished if each.is_adjudication), None)
    is_complete = len(finished) >= item.project.labellers_a_note
    if not final and is_complete and all(finished[0].labels.agrees_with(each.labels) for each in finished):
        final = finished[0]
    item.sheets.update(is_final=False)
    if final:
        item.sheets.filter(pk=final.pk).update(is_final=True)
    item.state = Item.State.SETTLED if final else Item.State.DISPUTED if is_complete else Item.State.OPEN
    item.save(update_fields=["state"])
