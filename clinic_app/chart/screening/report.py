"""What the report page shows of a set of forms."""

from dataclasses import dataclass
from typing import Any

from ml_engine.screener.bank import Bank
from ml_engine.screener.formset import Audience, FormSet, Method, Validation

METHODS = {
    Method.SEQUENTIAL: "Sequential, up to 12 items",
    "trees_6": "Two extra-trees, up to 6 items",
    Method.TREES: "Two extra-trees, up to 12 items (as published)",
    "trees_18": "Two extra-trees, up to 18 items",
    "forest_12": "Random forest, up to 12 items",
    "forest_all": "Random forest, all items",
}


@dataclass
class Row:
    name: str
    figures: Validation
    is_fitted: bool


@dataclass
class Importance:
    label: str
    share: float


class StageReport:
    def __init__(self, forms: FormSet, bank: Bank, name: str, title: str) -> None:
        self.name, self.title = name, title
        self.stage = forms.stages[Audience.CLINICIAN].get(name)
        study = forms.study.get(name, {"methods": {}, "importance": []})
        self.compared = {
            key: Row(METHODS[key], Validation(**figures), key == forms.card.method)
            for key, figures in study["methods"].items()
        }
        self.rows = list(self.compared.values())
        if (patient := forms.stages.get(Audience.PATIENT, {}).get(name)) and patient.validation:
            self.rows.append(Row("Patient's form, with clinicians' ratings", patient.validation, True))
        self.importance = [
            Importance(bank.items[item].label if item in bank.items else item, share)
            for item, share in study["importance"]
        ]

    def for_plot(self) -> dict[str, Any]:
        return {key: vars(row.figures) | {"fitted": row.is_fitted} for key, row in self.compared.items()}


class Report:
    def __init__(self, forms: FormSet, bank: Bank) -> None:
        self.card = forms.card
        self.stages = [
            StageReport(
                forms, bank, "stage1", f"Stage 1: schizophrenia spectrum against {self.card.comparison}"
            ),
            StageReport(forms, bank, "stage2", "Stage 2: schizoaffective disorder against schizophrenia"),
        ]

    def for_plots(self) -> dict[str, Any]:
        return {each.name: each.for_plot() for each in self.stages if each.compared}
