"""Reading projects and their labels. Blinding is here, so that no page or endpoint can forget it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from django.db.models import Count, Q, QuerySet

from clinic_app.accounts.models import User
from clinic_app.annotation.models import Item, Project, Sheet
from clinic_app.annotation.scope import about, items_visible_to, patients_labelled_by, patients_of_clinic


def sheets_shown_to(actor: User) -> QuerySet[Sheet]:
    """One's own, and a colleague's once everyone has finished with the note."""
    is_revealed = Q(finished_at__isnull=False) & ~Q(item__state=Item.State.OPEN)
    in_scope = about(patients_labelled_by(actor), "item__revision__note")
    return Sheet.objects.filter(in_scope, Q(labeller=actor) | is_revealed).select_related("labeller")


def waiting_for(actor: User) -> QuerySet[Item]:
    """The notes that the actor has yet to finish, in the order in which they were drawn."""
    mine = Sheet.objects.filter(labeller=actor, finished_at=None, is_adjudication=False, is_handed_on=False)
    return items_visible_to(actor).filter(pk__in=mine.values("item"), project__frozen_at=None).order_by("pk")


def next_item(actor: User, project: Project, *, after: int = 0, disputed: bool = False) -> Item | None:
    """Comes round again to those that were skipped."""
    items = items_visible_to(actor).filter(state=Item.State.DISPUTED) if disputed else waiting_for(actor)
    items = items.filter(project=project).exclude(pk=after).order_by("pk")
    return items.filter(pk__gt=after).first() or items.first()


@dataclass(frozen=True)
class Share:
    labeller: str
    name: str
    assigned: int
    finished: int


@dataclass
class Progress:
    states: Counter[str] = field(default_factory=Counter)
    shares: list[Share] = field(default_factory=list)

    @property
    def notes(self) -> int:
        return self.states.total()


def progress_by_project(projects: list[Project]) -> dict[int, Progress]:
    """Counts alone, over all teams, without the patients who have since opted out."""
    progress: dict[int, Progress] = defaultdict(Progress)
    if not projects:
        return progress
    items = Item.objects.filter(about(patients_of_clinic(projects[0].synthetic)), project__in=projects)
    for project_id, state, count in items.values_list("project", "state").annotate(Count("pk")):
        progress[project_id].states[state] = count
    sheets = Sheet.objects.filter(item__in=items, is_adjudication=False, is_handed_on=False)
    by_labeller = sheets.values_list("item__project", "labeller__username", "labeller__name")
    for project_id, *share in by_labeller.annotate(Count("pk"), Count("finished_at")).order_by(
        "labeller__name"
    ):
        progress[project_id].shares.append(Share(*share))
    return progress
