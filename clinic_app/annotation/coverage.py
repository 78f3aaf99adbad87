"""How much of each category's wording has a verdict (Table 1 of Mukherjee et al. 2020)."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, Sum

from clinic_app.annotation.models import Sign
from clinic_app.annotation.vocabulary import NO_CATEGORY, SYNDROMES_CATEGORY, category_of
from ml_engine.codebook import CATEGORIES

SIGN_CATEGORIES = [*CATEGORIES, SYNDROMES_CATEGORY, NO_CATEGORY]
ALL = "All signs"


@dataclass
class Coverage:
    category: str
    distinct: int = 0
    total: int = 0
    distinct_validated: int = 0
    total_validated: int = 0

    @property
    def columns(self) -> list[tuple[int, int, float]]:
        """For distinct and then total signs: how many, how many are validated, and the percentage."""
        pairs = [(self.distinct, self.distinct_validated), (self.total, self.total_validated)]
        return [(count, validated, 100 * validated / max(count, 1)) for count, validated in pairs]


def coverage_of(synthetic: bool) -> list[Coverage]:
    """A sign counts in each category that its verdict names or, failing that, its suggestion."""
    rows = {name: Coverage(name) for name in [ALL, *SIGN_CATEGORIES]}

    def add(categories: Iterable[str], distinct: int, total: int, is_validated: bool) -> None:
        for row in map(rows.__getitem__, [ALL, *filter(None, categories)]):
            row.distinct += distinct
            row.total += total
            row.distinct_validated += distinct * is_validated
            row.total_validated += total * is_validated

    signs = Sign.objects.filter(synthetic=synthetic, count__gt=0)
    waiting = signs.filter(verdict=None).values_list("categories").annotate(Count("pk"), Sum("count"))
    for filed, distinct, total in waiting:
        add(filed.split("|"), distinct, total, is_validated=False)
    for filed, total, labels in signs.filter(verdict__isnull=False).values_list(
        "categories", "count", "verdict__labels"
    ):
        add(set(map(category_of, labels)) or filed.split("|"), 1, total, is_validated=True)
    return list(rows.values())
