"""The day-one estimate: fixed weights on what a note documents, added up area by area.

Any change to the weights, the wordings or the masking needs a new RULES_REVISION in the reader.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ml_engine.codebook import FACTORS, SYNDROMES
from ml_engine.functioning.wordings import rows_of

THRESHOLD = 0.5
STARTING_POINTS = -1.7
# Signs in one area tell much the same story, so each counts for this share of the one before.
FURTHER_SIGN = 0.35
# A symptom of an earlier time: the admission, in a discharge summary.
EARLIER_SIGN = 0.3
# Even many signs leave a rater room to differ, so the sum is pressed gently towards this.
MOST_POINTS = 5.0
ENOUGH_AREAS = 3
DECISIVE_WEIGHT = 1.5


@dataclass(frozen=True, slots=True)
class Weight:
    area: str
    weight: float
    words: str
    if_denied: str | None


class Sign(NamedTuple):
    """Something in the note that bears on functioning."""

    code: str
    start: int
    end: int
    is_earlier: bool = False


class Reason(NamedTuple):
    sign: Sign
    points: float

    @property
    def words(self) -> str:
        return WEIGHTS[self.sign.code].words

    @property
    def area(self) -> str:
        return AREAS[WEIGHTS[self.sign.code].area]


AREAS = {row["area"]: row["words"] for row in rows_of("areas.csv")}
TELLING_AREAS = {row["area"] for row in rows_of("areas.csv") if row["tells"]}
WEIGHTS = {
    row["code"]: Weight(
        row["area"],
        float(row["weight"]),
        row["words"] or (FACTORS.get(row["code"]) or SYNDROMES[row["code"]]).label,
        row["if_denied"],
    )
    for row in rows_of("weights.csv")
}


def weight_of(sign: Sign) -> float:
    return WEIGHTS[sign.code].weight * (EARLIER_SIGN if sign.is_earlier else 1)


def reasons_from(signs: Iterable[Sign]) -> list[Reason]:
    """Each code once, strongest first. The order of the signs does not change the points."""
    strongest: dict[str, Sign] = {}
    for sign in sorted(signs, key=lambda sign: (-abs(weight_of(sign)), sign.code, sign.start)):
        strongest.setdefault(sign.code, sign)
    # "Denies hallucinations" does not make up for a delusion.
    serious = {WEIGHTS[code].area for code, sign in strongest.items() if weight_of(sign) >= 1}
    counted: dict[tuple[str, bool], int] = defaultdict(int)
    reasons = []
    for code, sign in strongest.items():
        area, weight = WEIGHTS[code].area, weight_of(sign)
        if weight > 0 or (weight < 0 and area not in serious):
            reasons.append(Reason(sign, weight * FURTHER_SIGN ** counted[area, weight > 0]))
            counted[area, weight > 0] += 1
    return sorted(reasons, key=lambda reason: -abs(reason.points))


def says_enough(signs: Iterable[Sign]) -> bool:
    telling = [weight for sign in signs if (weight := WEIGHTS[sign.code]).area in TELLING_AREAS]
    is_decisive = any(each.weight >= DECISIVE_WEIGHT for each in telling)
    return is_decisive or len({each.area for each in telling}) >= ENOUGH_AREAS


def severe_probability(signs: list[Sign]) -> float | None:
    if not says_enough(signs):
        return None
    points = STARTING_POINTS + sum(reason.points for reason in reasons_from(signs))
    return probability_of(MOST_POINTS * points / math.hypot(MOST_POINTS, points))


def probability_of(log_odds: float) -> float:
    return round((1 + math.tanh(log_odds / 2)) / 2, 4)
