"""Score analyses against reference labels. Both are JSON objects in the form that `analyze` prints.

Each note gives a tally of counts. Any set of notes, resampled or not, is scored from the sum of its tallies.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from math import nan
from statistics import fmean
from typing import Any

from ml_engine.codebook import FACTORS, SYNDROMES, Assertion, Kind
from ml_engine.codebook.suicidality import suicidality_of

Note = Mapping[str, Any]
# Keyed by (subject, outcome). A subject is a factor or syndrome code, or one of the names below.
Tally = Counter[tuple[str, str]]

SUICIDAL, NOT_SUICIDAL, LEVEL, GAF = "suicidal", "not suicidal", "level", "gaf"
REFERENCE_PHRASES, GIVEN_PHRASES = "reference phrases", "given phrases"
ABNORMAL = [code for code, factor in FACTORS.items() if factor.kind is Kind.ABNORMAL]
# With fewer reference notes than this, a code's own F1 is noise.
LEAST_NOTES_TO_MEASURE = 3


@dataclass(frozen=True, slots=True)
class Counts:
    hits: int
    wanted: int
    given: int

    @classmethod
    def of(cls, tally: Tally, subjects: Collection[str]) -> "Counts":
        return cls(*(sum(tally[s, outcome] for s in subjects) for outcome in ("hits", "wanted", "given")))

    @property
    def precision(self) -> float:
        return ratio(self.hits, self.given)

    @property
    def recall(self) -> float:
        return ratio(self.hits, self.wanted)

    @property
    def f1(self) -> float:
        return ratio(2 * self.hits, self.wanted + self.given)


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else nan


def tally_of(reference: Note, analysis: Note) -> Tally:
    wanted, given = codes_in(reference), codes_in(analysis)
    outcomes = {"hits": wanted & given, "wanted": wanted, "given": given}
    tally = Counter((code, outcome) for outcome, codes in outcomes.items() for code in codes)
    for subject, is_right in checks(reference, analysis):
        tally[subject, "wanted"] += 1
        tally[subject, "hits"] += is_right
    return tally


def checks(reference: Note, analysis: Note) -> Iterable[tuple[str, bool]]:
    if level := level_of(reference):
        yield SUICIDAL, level_of(analysis) > 0
        yield LEVEL, level_of(analysis) == level
    else:
        yield NOT_SUICIDAL, level_of(analysis) == 0
    if (gaf := gaf_of(reference)) is not None:
        yield GAF, gaf_of(analysis) == gaf
    yield from ((REFERENCE_PHRASES, overlaps(mention, analysis)) for mention in present_in(reference))
    yield from ((GIVEN_PHRASES, overlaps(mention, reference)) for mention in present_in(analysis))


def figures(tally: Tally) -> dict[str, float]:
    def share(subject: str) -> float:
        return Counts.of(tally, [subject]).recall

    found, right = share(REFERENCE_PHRASES), share(GIVEN_PHRASES)
    return {
        "factor_micro_f1": Counts.of(tally, FACTORS).f1,
        "factor_macro_f1": macro_f1(tally, FACTORS),
        "abnormal_factor_micro_f1": Counts.of(tally, ABNORMAL).f1,
        "suicidality_sensitivity": share(SUICIDAL),
        "suicidality_specificity": share(NOT_SUICIDAL),
        "suicidality_exact_level": share(LEVEL),
        "syndrome_note_micro_f1": Counts.of(tally, SYNDROMES).f1,
        "syndrome_note_macro_f1": macro_f1(tally, SYNDROMES),
        "syndrome_phrase_partial_f1": 2 * found * right / (found + right) if found > 0 else 0.0,
        "stated_gaf_accuracy": share(GAF),
    }


def measurable(tally: Tally, codes: Iterable[str]) -> list[str]:
    return [code for code in codes if tally[code, "wanted"] >= LEAST_NOTES_TO_MEASURE]


def macro_f1(tally: Tally, codes: Iterable[str]) -> float:
    return fmean([Counts.of(tally, [code]).f1 for code in measurable(tally, codes)] or [nan])


def present_in(note: Note) -> list[Note]:
    return [mention for mention in note.get("syndromes", []) if mention["assertion"] == Assertion.PRESENT]


def codes_in(note: Note) -> set[str]:
    return {mention["code"] for mention in [*note.get("factors", []), *present_in(note)]}


def level_of(note: Note) -> int:
    """Reference labels give the level only through their factors."""
    return note["suicidality"]["level"] if "suicidality" in note else suicidality_of(codes_in(note)).level


def gaf_of(note: Note) -> int | None:
    return note.get("functioning", {}).get("stated_gaf")


def overlaps(mention: Note, note: Note) -> bool:
    return any(
        other["code"] == mention["code"]
        and other["start"] < mention["end"]
        and mention["start"] < other["end"]
        for other in present_in(note)
    )
