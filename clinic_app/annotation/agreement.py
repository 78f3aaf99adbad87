"""How far two people agree. The unit is a label in a note, wherever in the note each of them marked it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from itertools import groupby

from clinic_app.accounts.models import User
from clinic_app.annotation.labels import Labels
from clinic_app.annotation.models import Item, Project
from clinic_app.annotation.selectors import sheets_shown_to
from clinic_app.annotation.vocabulary import category_of, offered_labels


@dataclass(frozen=True)
class Table:
    both: int = 0
    first_only: int = 0
    second_only: int = 0
    neither: int = 0

    @classmethod
    def of(cls, answers: Iterable[tuple[bool | None, bool | None]]) -> "Table":
        """A pair with an answer missing is left out."""
        counts = Counter(answers)
        return cls(counts[True, True], counts[True, False], counts[False, True], counts[False, False])

    def __add__(self, other: "Table") -> "Table":
        return Table(*(mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))

    @property
    def kappa(self) -> float | None:
        """Cohen's. None where chance alone would give full agreement, as when neither ever gave the label."""
        a, b, c, d = astuple(self)
        room = (a + b) * (b + d) + (a + c) * (c + d)
        return 2 * (a * d - b * c) / room if room else None

    @property
    def positive_agreement(self) -> float | None:
        given = 2 * self.both + self.first_only + self.second_only
        return 2 * self.both / given if given else None


@dataclass(frozen=True)
class Agreement:
    """Pooled tables count every label of the codebook. Those that neither person used have no row."""

    first: User
    second: User
    notes: int
    overall: Table
    severe_functioning: Table
    by_category: dict[str, Table]
    by_label: dict[str, Table]


def agreements_in(actor: User, project: Project) -> list[Agreement]:
    """One for each pair of labellers who have both finished a note, from their own labels."""
    originals = sheets_shown_to(actor).filter(
        item__project=project, is_adjudication=False, is_handed_on=False
    )
    sheets = originals.exclude(item__state=Item.State.OPEN).order_by("item", "labeller")
    shared, codebook = defaultdict(list), offered_labels(actor.synthetic)
    for _, of_one_note in groupby(sheets, key=lambda sheet: sheet.item_id):
        match list(of_one_note):
            case [first, second]:
                shared[first.labeller, second.labeller].append((first.labels, second.labels))
    return [agreement_of(*people, notes, codebook) for people, notes in shared.items()]


def agreement_of(
    first: User, second: User, notes: Sequence[tuple[Labels, Labels]], codebook: set[str]
) -> Agreement:
    found = [(one.found, other.found) for one, other in notes]
    used = sorted({label for one, other in found for label in one | other})
    by_label = {label: Table.of((label in one, label in other) for one, other in found) for label in used}
    pooled: dict[str, Table] = defaultdict(Table)
    for label in codebook.union(used):
        pooled[category_of(label)] += by_label.get(label, Table(neither=len(notes)))
    by_category = {name: pooled[name] for name in sorted(set(map(category_of, used)))}
    severe = Table.of((one.is_severe, other.is_severe) for one, other in notes)
    return Agreement(first, second, len(notes), sum(pooled.values(), Table()), severe, by_category, by_label)
