"""The published form: two shallow trees whose probabilities are combined with fitted weights."""

from dataclasses import asdict, dataclass
from typing import Any

from ml_engine.screener.bank import Answers
from ml_engine.screener.walk import Walk

# Every node has a `probability`. A split also has `item`, `threshold`, `low` and `high`.
Node = dict[str, Any]


@dataclass(frozen=True)
class TreeForm:
    trees: list[Node]
    weights: list[float]

    def walk(self, answers: Answers) -> Walk:
        asked: list[str] = []
        probability = 0.0
        for node, weight in zip(self.trees, self.weights, strict=True):
            while item := node.get("item"):
                if item not in answers:
                    return Walk(asked, 0.5, item)
                if item not in asked:
                    asked.append(item)
                # A skip takes neither branch: the tree gives what it knew on reaching the item.
                if (value := answers[item]) is None:
                    break
                node = node["low" if value <= node["threshold"] else "high"]
            probability += weight * node["probability"]
        return Walk(asked, probability)

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "TreeForm":
        return cls(**data)
