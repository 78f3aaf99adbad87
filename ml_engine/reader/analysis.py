"""What the reader finds in one note. Offsets count code points of the text as given, end exclusive."""

from dataclasses import dataclass, field
from typing import Any

from ml_engine.codebook import Assertion
from ml_engine.codebook.suicidality import Suicidality, suicidality_of
from ml_engine.functioning.estimate import Estimate


@dataclass(frozen=True, slots=True)
class Mention:
    """A factor or syndrome, the phrase that shows it, and the sentence around that phrase."""

    code: str
    start: int
    end: int
    sentence_start: int
    sentence_end: int
    score: float
    assertion: Assertion = Assertion.PRESENT


@dataclass(frozen=True, slots=True)
class StatedGaf:
    value: int
    start: int
    end: int
    sentence_start: int
    sentence_end: int


@dataclass(frozen=True, slots=True)
class Analysis:
    factors: list[Mention]
    syndromes: list[Mention]
    stated_gaf: StatedGaf | None
    functioning: Estimate = field(default_factory=lambda: Estimate([]))

    @property
    def suicidality(self) -> Suicidality:
        return suicidality_of({factor.code for factor in self.factors})

    def as_json(self) -> dict[str, Any]:
        suicidality = self.suicidality
        return {
            "factors": [
                {"code": m.code, "start": m.start, "end": m.end, "score": m.score} for m in self.factors
            ],
            "syndromes": [
                {"code": m.code, "assertion": m.assertion, "start": m.start, "end": m.end, "score": m.score}
                for m in self.syndromes
            ],
            "suicidality": {"level": suicidality.level, "status": suicidality.status},
            "functioning": {
                "stated_gaf": self.stated_gaf.value if self.stated_gaf else None,
                "severe_probability": self.functioning.severe_probability,
            },
        }
