"""An evaluation's report, arranged for its page."""

from typing import Any

from clinic_app.crisis.models import Evaluation, Site
from clinic_app.crisis.selectors import models_of
from ml_engine.crisis.variants import BASELINE, VARIANTS

WEEKLY = ["auroc", "auprc", "precision_top_100", "recall_top_100", "precision_list", "recall_list"]
PLOTS = ["roc", "precision_recall", "calibration"]


class Results:
    def __init__(self, evaluation: Evaluation, site: Site, chosen: str | None) -> None:
        self.report: dict[str, Any] = evaluation.report or {}
        stored, is_current = models_of(evaluation), evaluation.criteria == site.criteria
        self.rows = [
            self.report["models"][name]
            | {
                "name": name,
                "label": variant.label,
                "weekly_cells": [self.report["models"][name]["weekly"][each] for each in WEEKLY],
                "stored": stored.get(name),
                "in_use": stored.get(name) == site.model,
                "is_proposed": is_current and name == self.report["proposed"],
            }
            for name, variant in VARIANTS.items()
            if name in self.report["models"]
        ]
        by_name = {row["name"]: row for row in self.rows}
        self.chosen = by_name.get(chosen or self.report["proposed"], self.rows[-1])
        self.proposed = by_name.get(self.report["proposed"]) if is_current else None
        self.is_current = is_current

    @property
    def skipped(self) -> list[tuple[str, str]]:
        return [(VARIANTS[name].label, why) for name, why in self.report["skipped"].items()]

    @property
    def periods(self) -> list[tuple[str, Any]]:
        return [(name, self.report["periods"][name]) for name in ("training", "validation", "test")]

    @property
    def proposed_gain(self) -> Any:
        pair = (BASELINE, self.report["proposed"])
        return next(
            (each for each in self.report["comparisons"] if (each["against"], each["model"]) == pair), None
        )

    @property
    def comparisons(self) -> list[dict[str, Any]]:
        """The chosen model against each of the others."""
        rows = []
        for each in self.report["comparisons"]:
            if each["model"] == self.chosen["name"]:
                rows.append(each | {"label": VARIANTS[each["against"]].label})
            elif each["against"] == self.chosen["name"]:
                reversed_ = {"gain": -each["gain"], "interval": [-end for end in each["interval"][::-1]]}
                rows.append(each | reversed_ | {"label": VARIANTS[each["model"]].label})
        return rows

    @property
    def shap(self) -> list[tuple[str, float, float]]:
        weights = self.chosen.get("shap", [])
        return [
            (label, weight, round(100 * weight / weights[0][1], 1)) for label, weight in weights if weight
        ]

    @property
    def for_plots(self) -> list[dict[str, Any]]:
        shown = [row for row in self.rows if row["name"] in (BASELINE, self.chosen["name"])]
        return [{key: row.get(key) for key in ["name", "label", *PLOTS]} for row in shown]
