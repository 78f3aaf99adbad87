"""Drawing notes into projects, sharing them out, and freezing a test set."""

import random
from collections.abc import Sequence
from itertools import combinations, cycle

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.accounts.selectors import users_known_to
from clinic_app.analysis.reading import current_revisions
from clinic_app.annotation.datasets import lock_split
from clinic_app.annotation.models import Item, Project, Sheet, Taught
from clinic_app.annotation.scope import (
    about,
    drawn_for,
    patients_labelled_by,
    patients_of_clinic,
    readable_notes,
)
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.errors import Refusal
from clinic_app.records.models import Patient

MOST_NOTES = 2000
# A draw for a test set takes at most one patient in this many, so that the rest are left to learn from.
PATIENTS_FOR_ONE_HELD_OUT = 3


def experts_known_to(actor: User) -> QuerySet[User]:
    return users_known_to(actor).filter(is_expert=True, is_active=True)


@transaction.atomic
def start_project(*, actor: User, project: Project, labellers: Sequence[User], size: int) -> Project:
    """Draws up to `size` notes at random from the patients whom every labeller may see."""
    if len(labellers) < project.labellers_a_note:
        raise Refusal("Double labelling needs two labellers or more." if labellers else "Choose a labeller.")
    if project.shows_suggestions and (project.is_test or project.is_double):
        raise Refusal("A test set or a double labelling is blind, so it cannot start from suggestions.")
    lock_split(actor.synthetic)
    project.synthetic, project.created_by = actor.synthetic, actor
    project.save()
    items = Item.objects.bulk_create(
        Item(project=project, revision_id=each) for each in draw(project, {actor, *labellers}, size)
    )
    turns = cycle(combinations(labellers, project.labellers_a_note))
    Sheet.objects.bulk_create(Sheet(item=item, labeller=each) for item in items for each in next(turns))
    audit.record(actor, Event.PROJECT_SAVED, project_id=project.pk, notes=len(items))
    return project


def draw(project: Project, people: set[User], size: int) -> list[int]:
    """Patients and then their notes, which gives each note about the same chance without a scan of all."""
    unused = readable_notes().exclude(summary__is_readable=False)
    unused = unused.filter(~Exists(Item.objects.filter(revision__note=OuterRef("pk"))))
    patients = on_the_side_of(project).filter(Exists(unused.filter(patient=OuterRef("pk"))))
    for person in people:
        patients = patients.filter(Exists(patients_labelled_by(person).filter(pk=OuterRef("pk"))))
    most = size
    if project.is_test:
        most = min(size, max(1, patients_of_clinic(project.synthetic).count() // PATIENTS_FOR_ONE_HELD_OUT))
    pool = list(patients.order_by("?").values_list("pk", flat=True)[:most])
    revisions = list(
        current_revisions().filter(note__in=unused.filter(patient__in=pool)).values_list("pk", flat=True)
    )
    if not revisions:
        others = "in training" if project.is_test else "in a test set"
        raise Refusal(
            "There are no notes to draw. Their patients must be with every labeller's teams,"
            f" not opted out, and not {others}; and the notes in no other project."
        )
    return random.sample(revisions, min(size, len(revisions)))


def on_the_side_of(project: Project) -> QuerySet[Patient]:
    patients = patients_of_clinic(project.synthetic)
    if not project.is_test:
        return patients.exclude(pk__in=drawn_for(Project.Purpose.TEST, project.synthetic))
    untaught = patients.exclude(pk__in=Taught.objects.values("patient"))
    return untaught.exclude(pk__in=drawn_for(Project.Purpose.TRAINING, project.synthetic))


@transaction.atomic
def hand_over(*, actor: User, project: Project, giver: User, taker: User) -> int:
    """Moves the giver's unfinished notes. The taker starts afresh, and what the giver had begun is kept."""
    lock_project(project)
    takeable = project.items.filter(about(patients_labelled_by(taker)), state=Item.State.OPEN)
    unfinished = Sheet.objects.filter(labeller=giver, finished_at=None, is_handed_on=False)
    sheets = list(unfinished.filter(item__in=takeable.exclude(sheets__labeller=taker)))
    if not sheets:
        raise Refusal(f"{giver} has no unfinished note that {taker} could take.")
    Sheet.objects.filter(pk__in=[each.pk for each in sheets]).update(is_handed_on=True)
    Sheet.objects.filter(item__project=project, is_handed_on=True, version=0).delete()
    Sheet.objects.bulk_create(Sheet(item_id=each.item_id, labeller=taker) for each in sheets)
    audit.record(actor, Event.PROJECT_SAVED, project_id=project.pk, giver_id=giver.pk, taker_id=taker.pk)
    return len(sheets)


@transaction.atomic
def freeze(*, actor: User, project: Project) -> None:
    """The settled notes become the clinic's test set for good. Patients of the others stay held out."""
    lock_project(project)
    if not project.is_test:
        raise Refusal("Only a project drawn as a test set can be frozen.")
    items = project.items.filter(about(patients_of_clinic(project.synthetic)))
    if disputed := items.filter(state=Item.State.DISPUTED).count():
        raise Refusal(
            f"Adjudicate first ({disputed} to do): leaving out hard notes would flatter the models."
        )
    if not (settled := items.filter(state=Item.State.SETTLED).count()):
        raise Refusal("No note has been labelled yet.")
    project.frozen_at = timezone.now()
    project.save()
    audit.record(actor, Event.TEST_SET_FROZEN, project_id=project.pk, notes=settled)


@transaction.atomic
def discard(*, actor: User, project: Project) -> None:
    lock_project(project)
    if is_begun(project):
        raise Refusal("Labelling has begun, so this project is kept.")
    audit.record(actor, Event.PROJECT_SAVED, discarded_project_id=project.pk)
    project.delete()


def is_begun(project: Project) -> bool:
    return Sheet.objects.filter(item__project=project, version__gt=0).exists()


def lock_project(project: Project) -> None:
    """Every change to a project or its labels takes this first, so none can slip past a freeze."""
    if not (locked := Project.objects.select_for_update(no_key=True).filter(pk=project.pk).first()):
        raise Refusal("This project has been discarded.")
    if locked.frozen_at:
        raise Refusal("This test set is frozen, so nothing in it can change.")
