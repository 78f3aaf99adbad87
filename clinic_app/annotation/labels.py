"""What an expert says of a note, and the form that `analyze` writes it in."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from ml_engine.codebook import SYNDROMES, Assertion
from ml_engine.codebook.relations import IMPLIED
from ml_engine.codebook.suicidality import suicidality_of

HIGHEST_SEVERE_RATING = 50


class Span(NamedTuple):
    """`label` is a factor's code, or `code:assertion` for a syndrome. Offsets count code points."""

    start: int
    end: int
    label: str

    @property
    def code(self) -> str:
        return self.label.partition(":")[0]


def label_of(code: str, assertion: str = Assertion.PRESENT) -> str:
    return f"{code}:{assertion}" if code in SYNDROMES else code


@dataclass(frozen=True)
class Labels:
    spans: tuple[Span, ...] = ()
    rating: int | None = None  # The expert's own judgement of functioning, on the GAF's scale.
    stated_gaf: int | None = None

    @property
    def with_implied(self) -> list[Span]:
        """Adds what the definitions say to "also set", as the reader does."""
        implied = [span._replace(label=IMPLIED[span.label]) for span in self.spans if span.label in IMPLIED]
        return sorted({*self.spans, *implied})

    @property
    def found(self) -> set[str]:
        return {span.label for span in self.with_implied}

    @property
    def is_severe(self) -> bool | None:
        return None if self.rating is None else self.rating <= HIGHEST_SEVERE_RATING

    def agrees_with(self, other: "Labels") -> bool:
        """On the note as a whole: two people seldom select the very same words or give the same number."""
        return (self.found, self.is_severe, self.stated_gaf) == (
            other.found,
            other.is_severe,
            other.stated_gaf,
        )

    def as_json(self) -> dict[str, Any]:
        factors, syndromes = [], []
        for start, end, label in self.with_implied:
            code, _, assertion = label.partition(":")
            if assertion:
                syndromes.append({"code": code, "assertion": assertion, "start": start, "end": end})
            else:
                factors.append({"code": code, "start": start, "end": end})
        suicidality = suicidality_of(self.found)
        return {
            "factors": factors,
            "syndromes": syndromes,
            "suicidality": {"level": suicidality.level, "status": suicidality.status},
            "functioning": {"stated_gaf": self.stated_gaf, "severe_probability": None, "rating": self.rating},
        }
