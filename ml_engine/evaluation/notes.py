"""Score analyses against reference labels. Both are JSON objects in the form that `analyze` prints.

Each note gives a tally of counts. Any set of notes, resampled or not, is scored from the sum of its tallies.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from math import nan
from statistics import fmean
from typing import Any

from ml_engine.codebook import FACTORS, SYNDROMES, Assertion, Kind
from ml_engine.codebook.suicidality import suicidality_of

Note = Mapping[str, Any]
# Keyed by (subject, outcome). A subject is a factor or syndrome code, or one of the names below.
Tally = Counter[tuple[str, str]]

SUICIDAL, NOT_SUICIDAL, LEVEL, GAF = "suicidal", "not suicidal", "level", "gaf"
OUTCOMES = ("hits", "wanted", "given", "right")
ABNORMAL = [code for code, factor in FACTORS.items() if factor.kind is Kind.ABNORMAL]
# With fewer reference notes than this, a code's own F1 is noise.
LEAST_NOTES_TO_MEASURE = 3


class Level(StrEnum):
    """What has to agree for a syndrome to count as found."""

    EXACT = "phrase-exact"
    PARTIAL = "phrase-partial"
    NOTE = "note"
    PATIENT = "patient"

    def subjects(self, codes: Iterable[str]) -> list[str]:
        return [code if self is Level.NOTE else f"{code} {self}" for code in codes]


@dataclass(frozen=True, slots=True)
class Counts:
    hits: int  # Of those wanted.
    wanted: int
    given: int
    right: int  # Of those given. It differs from `hits` only where one phrase overlaps two.

    @classmethod
    def of(cls, tally: Tally, subjects: Collection[str]) -> "Counts":
        return cls(*(sum(tally[s, outcome] for s in subjects) for outcome in OUTCOMES))

    @property
    def precision(self) -> float:
        return ratio(self.right, self.given)

    @property
    def recall(self) -> float:
        return ratio(self.hits, self.wanted)

    @property
    def f1(self) -> float:
        if self.right == self.hits:
            return ratio(2 * self.hits, self.wanted + self.given)
        return ratio(2 * self.precision * self.recall, self.precision + self.recall)


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else nan


def tally_of(reference: Note, analysis: Note) -> Tally:
    tally = agreement(codes_in(reference), codes_in(analysis), Level.NOTE)
    tally += agreement(not_present_in(reference), not_present_in(analysis), Level.NOTE)
    for note, other, total, matched in (
        (reference, analysis, "wanted", "hits"),
        (analysis, reference, "given", "right"),
    ):
        for mention in present_in(note):
            for level, matches in ((Level.EXACT, coincides), (Level.PARTIAL, overlaps)):
                (subject,) = level.subjects([mention["code"]])
                tally[subject, total] += 1
                tally[subject, matched] += matches(mention, other)
    for subject, is_right in checks(reference, analysis):
        tally[subject, "wanted"] += 1
        tally[subject, "hits"] += is_right
    return tally


def patient_tally(pairs: Sequence[tuple[Note, Note]]) -> Tally:
    """Of one patient's notes, each a reference and an analysis, with the patient level added."""
    wanted, given = (
        {m["code"] for note in side for m in present_in(note)} for side in zip(*pairs, strict=True)
    )
    return sum((tally_of(*pair) for pair in pairs), agreement(wanted, given, Level.PATIENT))


def agreement(wanted: set[str], given: set[str], level: Level) -> Tally:
    outcomes = zip(OUTCOMES, (wanted & given, wanted, given, wanted & given), strict=True)
    return Counter((subject, outcome) for outcome, codes in outcomes for subject in level.subjects(codes))


def checks(reference: Note, analysis: Note) -> Iterable[tuple[str, bool]]:
    if level := level_of(reference):
        yield SUICIDAL, level_of(analysis) > 0
        yield LEVEL, level_of(analysis) == level
    else:
        yield NOT_SUICIDAL, level_of(analysis) == 0
    if (gaf := gaf_of(reference)) is not None:
        yield GAF, gaf_of(analysis) == gaf


def figures(tally: Tally) -> dict[str, float]:
    def share(subject: str) -> float:
        return Counts.of(tally, [subject]).recall

    return {
        "factor_micro_f1": Counts.of(tally, FACTORS).f1,
        "factor_macro_f1": macro_f1(tally, FACTORS),
        "abnormal_factor_micro_f1": Counts.of(tally, ABNORMAL).f1,
        "suicidality_sensitivity": share(SUICIDAL),
        "suicidality_specificity": share(NOT_SUICIDAL),
        "suicidality_exact_level": share(LEVEL),
        "syndrome_note_micro_f1": Counts.of(tally, SYNDROMES).f1,
        "syndrome_note_macro_f1": macro_f1(tally, SYNDROMES),
        "syndrome_phrase_partial_f1": Counts.of(tally, Level.PARTIAL.subjects(SYNDROMES)).f1,
        "stated_gaf_accuracy": share(GAF),
    }


def measurable(tally: Tally, codes: Iterable[str]) -> list[str]:
    return [code for code in codes if tally[code, "wanted"] >= LEAST_NOTES_TO_MEASURE]


def macro_f1(tally: Tally, codes: Iterable[str]) -> float:
    return fmean([Counts.of(tally, [code]).f1 for code in measurable(tally, codes)] or [nan])


def present_in(note: Note) -> list[Note]:
    return [mention for mention in note.get("syndromes", []) if mention["assertion"] == Assertion.PRESENT]


def not_present_in(note: Note) -> set[str]:
    """Syndromes that are denied, only a risk or someone else's, each as `code:assertion`."""
    others = (each for each in note.get("syndromes", []) if each["assertion"] != Assertion.PRESENT)
    return {f"{each['code']}:{each['assertion']}" for each in others}


def codes_in(note: Note) -> set[str]:
    return {mention["code"] for mention in [*note.get("factors", []), *present_in(note)]}


def level_of(note: Note) -> int:
    """Reference labels give the level only through their factors."""
    return note["suicidality"]["level"] if "suicidality" in note else suicidality_of(codes_in(note)).level


def gaf_of(note: Note) -> int | None:
    return note.get("functioning", {}).get("stated_gaf")


def coincides(mention: Note, note: Note) -> bool:
    return any(
        all(other[key] == mention[key] for key in ("code", "start", "end")) for other in present_in(note)
    )


def overlaps(mention: Note, note: Note) -> bool:
    return any(
        other["code"] == mention["code"]
        and other["start"] < mention["end"]
        and mention["start"] < other["end"]
        for other in present_in(note)
    )
