"""A version beside the one in use."""

from dataclasses import dataclass

from clinic_app.registry.files import DamagedModel
from clinic_app.registry.models import ModelVersion
from clinic_app.registry.policies import Measure, Objection, policy_for
from clinic_app.registry.selectors import history


@dataclass(frozen=True)
class Row:
    label: str
    candidate: Measure | None
    in_use: Measure | None

    @property
    def change(self) -> float | None:
        new, old = (each.value if each else None for each in (self.candidate, self.in_use))
        return None if new is None or old is None else round(new - old, 3)


class Comparison:
    def __init__(self, version: ModelVersion) -> None:
        self.policy = policy_for(version.kind)
        standing = history(version.kind, version.synthetic).first()
        self.seen = standing.number if standing else 0
        self.in_use = standing.version if standing else None
        self.is_in_use = version == self.in_use
        self.basis = self.policy.basis(version.synthetic)
        candidate, in_use = (self.measures(each, version.synthetic) for each in (version, self.in_use))
        self.rows = [Row(label, candidate.get(label), in_use.get(label)) for label in candidate | in_use]
        try:
            self.objections = [] if self.is_in_use else self.policy.objections(version)
        except DamagedModel as error:
            self.objections = [Objection(str(error))]

    def measures(self, version: ModelVersion | None, synthetic: bool) -> dict[str, Measure]:
        """A damaged model has none, and the page must still open so that it can be replaced."""
        try:
            return {each.label: each for each in self.policy.measures(version, synthetic)}
        except DamagedModel:
            return {}

    @property
    def is_barred(self) -> bool:
        return any(not each.can_overrule for each in self.objections)
