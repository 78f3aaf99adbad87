"""A fitted set of forms with its card, kept as JSON under a hash."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from ml_engine.screener import ScreenerError
from ml_engine.screener.bank import Bank
from ml_engine.screener.ratings import Spans
from ml_engine.screener.sequential import SequentialForm
from ml_engine.screener.trees import TreeForm
from ml_engine.screener.walk import Form

SHIPPED_FORMS = Path(__file__).with_name("data") / "forms.json"
FORMAT = "mindchart-screener/1"
CHANCE = 0.5


class Method(StrEnum):
    SEQUENTIAL = "sequential"
    TREES = "trees"


class Audience(StrEnum):
    CLINICIAN = "clinician"
    PATIENT = "patient"  # Fitted to only the items that a person can report.


FORM_TYPES: dict[str, type[SequentialForm] | type[TreeForm]] = {
    Method.SEQUENTIAL: SequentialForm,
    Method.TREES: TreeForm,
}


@dataclass(frozen=True)
class Validation:
    """Figures from people held out of repeated 50/50 splits."""

    auc: float
    low: float  # The 95% percentile interval of the AUC.
    high: float
    splits: int
    settled: bool  # Whether the last splits left the AUC's distribution unchanged.
    mean_items: float
    most_items: int
    brier: float
    spread: float  # The standard deviation of one person's log odds from refit to refit.
    roc: list[float]  # Mean sensitivity at evenly spaced false-positive rates.
    some_rocs: list[list[float]]

    @property
    def reaches_chance(self) -> bool:
        return self.low <= CHANCE


@dataclass(frozen=True)
class Stage:
    forms: list[Form]
    validation: Validation | None = None

    @property
    def can_distinguish(self) -> bool:
        return self.validation is not None and not self.validation.reaches_chance

    def drawn(self, draw: int) -> Form:
        return self.forms[draw % len(self.forms)]


@dataclass(frozen=True)
class Card:
    method: Method
    source: str
    people: dict[str, int]
    comparison: str  # The group that stage 1 sets the schizophrenia spectrum against.
    comparison_is_psychotic: bool
    bank_version: str
    limits: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class FormSet:
    card: Card
    spans: Spans
    patient_items: list[str]
    # By audience and stage. A stage that had too few people is absent.
    stages: dict[str, dict[str, Stage]]
    # By stage: the methods compared, and the items' importance.
    study: dict[str, Any] = field(default_factory=dict)

    def misfit(self, bank: Bank) -> str | None:
        """Why these forms cannot be used with the bank, if they cannot."""
        spans = bank.spans
        for item, span in self.spans.items():
            if spans.get(item) != span:
                return f"The forms need the item {item}, rated from {span[0]} to {span[1]}."
            if item in self.patient_items and not bank.items[item].question:
                return f"The forms need a question for patients on the item {item}."
        return None

    def to_text(self) -> str:
        content = {
            "card": asdict(self.card),
            "spans": self.spans,
            "patient_items": self.patient_items,
            "stages": {
                audience: {name: stage_as_json(stage) for name, stage in stages.items()}
                for audience, stages in self.stages.items()
            },
            "study": self.study,
        }
        digest = digest_of(content)
        heading = {"format": FORMAT, "version": f"{self.card.method}-{digest[:8]}", "sha256": digest}
        return json.dumps(heading | content, separators=(",", ":"), allow_nan=False) + "\n"

    @classmethod
    def from_text(cls, text: str) -> "FormSet":
        try:
            data = json.loads(text)
            if data.pop("format") != FORMAT:
                raise ValueError
            del data["version"]
            if data.pop("sha256") != digest_of(data):
                raise ScreenerError("The forms do not match their hash: the file is damaged or was edited.")
            card = Card(**data["card"])
            stages = {
                audience: {name: stage_from_json(each, card.method) for name, each in stages.items()}
                for audience, stages in data["stages"].items()
            }
            spans = {item: (low, high) for item, (low, high) in data["spans"].items()}
            return cls(card, spans, data["patient_items"], stages, data["study"])
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise ScreenerError("This is not a file of forms written by screener_train.") from error


def version_in(text: str) -> str:
    return json.loads(text)["version"]


def digest_of(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def stage_as_json(stage: Stage) -> dict[str, Any]:
    validation = stage.validation and asdict(stage.validation)
    return {"validation": validation, "forms": [form.as_json() for form in stage.forms]}


def stage_from_json(data: dict[str, Any], method: str) -> Stage:
    forms: list[Form] = [FORM_TYPES[method].from_json(each) for each in data["forms"]]
    return Stage(forms, data["validation"] and Validation(**data["validation"]))
