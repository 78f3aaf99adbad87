"""When a clinic's own model may take the place of the day-one estimate."""

import json

from clinic_app.analysis.rereading import request_rereading
from clinic_app.registry.models import Kind, ModelVersion
from clinic_app.registry.policies import Measure, Objection, Policy, policies
from clinic_app.registry.selectors import active_version, versions
from ml_engine.reader.pack import MANIFEST, SHIPPED_MODEL, UPPER

OUTDATED = "It was fitted to an earlier reader's encoder, and has to be trained again."


def suits_reader(version: ModelVersion) -> bool:
    reader = active_version(Kind.READER, version.synthetic)
    hashes = reader.files if reader else json.loads((SHIPPED_MODEL / MANIFEST).read_bytes())["sha256"]
    return version.figures["encoder_digest"] in (None, hashes[UPPER])


def fallback_reason(version: ModelVersion | None) -> str:
    """Why the day-one estimate is standing in for this active version, if it is."""
    return "" if not version else version.fault or ("" if suits_reader(version) else OUTDATED)


class FunctioningPolicy(Policy):
    built_in = "Day-one estimate"
    page = "functioning_models"

    def measures(self, version: ModelVersion | None, synthetic: bool) -> list[Measure]:
        """The day-one estimate is measured whenever a model is, on the same notes."""
        if not (measured := version or versions(Kind.FUNCTIONING, synthetic).first()):
            return []
        test = measured.figures["test"]
        figures = test["overall"]["model" if version else "day_one"]
        detail = "95% interval {:.2f} to {:.2f}, on {:,} notes".format(*figures["interval"], test["notes"])
        others = [Measure(name.title(), figures[name]) for name in ("accuracy", "sensitivity", "specificity")]
        return [Measure("AUC", figures["auc"], detail), *others]

    def basis(self, synthetic: bool) -> str:
        clinic = "the synthetic demo's" if synthetic else "this clinic's"
        return f"Measured on the rated notes of a third of {clinic} patients, whom no model is trained on."

    def objections(self, version: ModelVersion) -> list[Objection]:
        found = self.objections_to_return(version) + objections_beside(
            version, "day_one", "the day-one estimate"
        )
        in_use = active_version(Kind.FUNCTIONING, version.synthetic)
        if in_use and in_use != version and not fallback_reason(in_use):
            if version.figures["rival"] == in_use.pk:
                return found + objections_beside(version, "rival", "the model in use")
            found.append(Objection("It has not been measured beside the model in use.", can_overrule=True))
        return found

    def objections_to_return(self, version: ModelVersion) -> list[Objection]:
        return [] if suits_reader(version) else [Objection(OUTDATED)]

    def follow(self, synthetic: bool) -> None:
        request_rereading(synthetic)


def objections_beside(version: ModelVersion, other: str, words: str) -> list[Objection]:
    test = version.figures["test"]
    own, theirs = (test["overall"][name]["auc"] for name in ("model", other))
    figures = f"AUC {own:.3f} against {theirs:.3f}"
    if own <= theirs:
        return [Objection(f"It is no better than {words} on the test set: {figures}.")]
    if test["gain_over"][other][0] <= 0:
        return [Objection(f"Its gain over {words} ({figures}) could be chance.", can_overrule=True)]
    return []


policies[Kind.FUNCTIONING] = FunctioningPolicy()
