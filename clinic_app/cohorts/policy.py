"""What the model registry shows of a symptom profile, and when it refuses to switch one on."""

from clinic_app.cohorts.models import Analysis
from clinic_app.cohorts.standing import checked
from clinic_app.registry.models import Kind, ModelVersion
from clinic_app.registry.policies import Measure, Objection, Policy, policies

CHANCE = 100 / 3


class ProfilePolicy(Policy):
    built_in = "Switched off"

    def measures(self, version: ModelVersion | None, synthetic: bool) -> list[Measure]:
        if not version:
            return []
        figures = version.figures
        interval = f"95% interval {figures['low'] / 100:.2f} to {figures['high'] / 100:.2f}; chance is 0.33"
        return [Measure("Balanced accuracy", figures["balanced_accuracy"] / 100, interval)]

    def basis(self, synthetic: bool) -> str:
        return "A researcher fits it under Cohorts. Each is measured on its own held-out patients."

    def objections(self, version: ModelVersion) -> list[Objection]:
        objections = []
        if version.figures["low"] <= CHANCE:
            objections.append(Objection("On held-out patients it is not clearly better than chance."))
        if not any(checked(each).state == Analysis.State.FINISHED for each in version.cohort_analyses.all()):
            objections.append(
                Objection("The analysis that fitted it was withdrawn or deleted. Run it again.")
            )
        return objections


policies[Kind.PROFILE] = ProfilePolicy()
