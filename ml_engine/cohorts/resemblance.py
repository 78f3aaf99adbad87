"""A fitted symptom profile. Applying one needs no numeric library, so web processes do it."""

import json
from dataclasses import asdict, dataclass
from math import exp

from ml_engine.cohorts.vectors import IN_ORDER, Vector


@dataclass(frozen=True)
class Profile:
    intercepts: dict[str, float]  # By diagnosis.
    weights: dict[str, dict[str, float]]  # By diagnosis, then by factor code.

    @classmethod
    def from_json(cls, content: bytes) -> "Profile":
        return cls(**json.loads(content))

    def to_json(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    def of(self, vector: Vector) -> dict[str, float]:
        """Each diagnosis's probability, if the patient had one of them and they were equally common."""
        codes = [IN_ORDER[number - 1].code for number in vector]
        odds = {
            name: exp(intercept + sum(self.weights[name].get(code, 0) for code in codes))
            for name, intercept in self.intercepts.items()
        }
        return {name: each / sum(odds.values()) for name, each in odds.items()}
