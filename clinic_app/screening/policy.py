from clinic_app.registry.models import Kind, ModelVersion
from clinic_app.registry.policies import Measure, Objection, Policy, policies
from clinic_app.screening import editions


class FormsPolicy(Policy):
    page = "questionnaire_forms"

    def measures(self, version: ModelVersion | None, synthetic: bool) -> list[Measure]:
        forms = editions.forms_in(version or editions.shipped_forms(synthetic))
        return [
            Measure(
                f"AUC, {audience}'s form, stage {name.removeprefix('stage')}",
                figures.auc,
                f"{figures.low:.2f} to {figures.high:.2f}",
            )
            for audience, stages in forms.stages.items()
            for name, stage in stages.items()
            if (figures := stage.validation)
        ]

    def basis(self, synthetic: bool) -> str:
        return "Each is measured on people held out of its own sample, so the two samples differ."

    def objections(self, version: ModelVersion) -> list[Objection]:
        bank, _ = editions.in_use(version.synthetic)
        misfit = editions.forms_in(version).misfit(editions.bank_in(bank))
        return [Objection(f"These forms do not fit the item bank in use. {misfit}")] if misfit else []

    objections_to_return = objections


policies[Kind.SCREENER] = FormsPolicy()
