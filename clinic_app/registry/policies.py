"""What a higher app says of its kind of model, in its `policy` module."""

from dataclasses import dataclass

from django.utils.module_loading import autodiscover_modules

from clinic_app.registry.models import ModelVersion


@dataclass(frozen=True)
class Objection:
    text: str
    # Whether someone who gives a reason may activate the version all the same.
    can_overrule: bool = False


@dataclass(frozen=True)
class Measure:
    """A figure that can be set beside the same one of another version. Higher is better."""

    label: str
    value: float | None
    detail: str = ""


class Policy:
    """Web processes load this, so it answers from stored figures. A version of None is the built-in model."""

    built_in = "As shipped"
    # The route of the kind's own page, where it is trained.
    page = ""

    def built_in_card(self) -> str:
        return ""

    def measures(self, version: ModelVersion | None, synthetic: bool) -> list[Measure]:
        return []

    def basis(self, synthetic: bool) -> str:
        """A sentence on what the measures were taken on."""
        return ""

    def objections(self, version: ModelVersion) -> list[Objection]:
        return []

    def objections_to_return(self, version: ModelVersion) -> list[Objection]:
        """To rolling back to a version that was in use before: only what would make it unusable now."""
        return []

    def follow(self, synthetic: bool) -> None:
        """Called in the transaction that changes the model in use."""


policies: dict[str, Policy] = {}


def policy_for(kind: str) -> Policy:
    autodiscover_modules("policy")
    return policies.get(kind) or Policy()
