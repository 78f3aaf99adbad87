"""What is measured on. Two measurements can be compared only if they have the same basis."""

from dataclasses import dataclass
from hashlib import sha256

from django.db.models import Min

from clinic_app.annotation.datasets import frozen_project, measured_sheets
from clinic_app.annotation.models import Project, Sheet
from clinic_app.vocabulary.models import SiteFactor
from clinic_app.vocabulary.selectors import current_factors
from ml_engine.codebook import Factor


@dataclass(frozen=True)
class Basis:
    synthetic: bool
    project: Project | None
    factors: dict[str, Factor]
    # The test set's labellers could not have marked these.
    added_since: list[Factor]
    key: str


def basis_of(synthetic: bool) -> Basis:
    """The key changes with a new test set, when a patient leaves it, and when a factor is retired."""
    project = frozen_project(synthetic)
    if not project or not (sheet_ids := list(measured_sheets(project).values_list("pk", flat=True))):
        return Basis(synthetic, None, {}, [], "")
    first = Sheet.objects.filter(item__project=project).aggregate(first=Min("finished_at"))["first"]
    later = SiteFactor.objects.filter(synthetic=synthetic, added_at__gt=first)
    factors = current_factors(synthetic)
    added_since = [factors.pop(each.code) for each in later if each.code in factors]
    key = sha256(repr((project.pk, sheet_ids, list(factors))).encode()).hexdigest()
    return Basis(synthetic, project, factors, added_since, key)
