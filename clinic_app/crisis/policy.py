from clinic_app.core.errors import Stale
from clinic_app.crisis.models import Site
from clinic_app.crisis.selectors import figures_for, site_of
from clinic_app.registry.models import Kind, ModelVersion
from clinic_app.registry.policies import Measure, Objection, Policy, policies
from ml_engine.crisis.variants import BASELINE, TRANSFERRED, VARIANTS


def objection_to(site: Site, model: ModelVersion) -> str:
    """Why the model may not rank patients, or nothing. A new site may use another's untested."""
    figures = figures_for(site, model)
    if model.data["variant"] != TRANSFERRED and not figures:
        return "This model was trained for an earlier definition of a crisis. Train again."
    if figures and not figures.get("beats_baseline"):
        return "This model did not beat the baseline on this site's test period."
    return ""


class CrisisPolicy(Policy):
    built_in = VARIANTS[BASELINE].label
    page = "crisis_models"

    def measures(self, version: ModelVersion | None, synthetic: bool) -> list[Measure]:
        if not (figures := figures_for(site_of(synthetic), version)):
            return []
        period = "{from} to {to}".format_map(figures["period"])
        return [
            Measure("AUROC", figures["auroc"], period),
            Measure("AUPRC", figures["auprc"], period),
            Measure("Sensitivity at 85% specificity", figures["at_85_specificity"]["sensitivity"], period),
        ]

    def basis(self, synthetic: bool) -> str:
        return "Each is measured on the test period of its latest evaluation, which it did not learn from."

    def objections(self, version: ModelVersion) -> list[Objection]:
        objection = objection_to(site_of(version.synthetic), version)
        return [Objection(objection)] if objection else []

    objections_to_return = objections

    def follow(self, synthetic: bool) -> None:
        """Frozen lists stay as they are. The lock keeps a crisis from being defined anew at this moment."""
        site = Site.objects.select_for_update().get_or_create(synthetic=synthetic)[0]
        if site.model and (objection := objection_to(site, site.model)):
            raise Stale(objection)


policies[Kind.CRISIS] = CrisisPolicy()
