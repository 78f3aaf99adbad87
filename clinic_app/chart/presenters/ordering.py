"""The order in which a clinician reads findings: risk first, then down the examination."""

from bisect import bisect_right
from collections.abc import Iterable
from pathlib import Path

from clinic_app.analysis.concepts import GAF, ByCode
from ml_engine.codebook import FACTORS, SYNDROMES, Factor, Kind

CATEGORIES = Path(__file__).with_name("categories.txt").read_text(encoding="utf-8").splitlines()
KINDS = [Kind.ABNORMAL, Kind.NEUTRAL, Kind.NORMAL, Kind.HISTORY]


def place_of(factor: Factor) -> tuple[int, int]:
    return CATEGORIES.index(factor.category), KINDS.index(factor.kind)


def in_reading_order(factors: Iterable[Factor]) -> list[Factor]:
    return sorted(factors, key=place_of)


def rank_of_site_factor(factor: Factor) -> float:
    """After the shipped factors of its category and kind."""
    category, kind = place = place_of(factor)
    following = bisect_right(FACTORS_IN_ORDER, place, key=place_of)
    return following - 1 / (2 + category * len(KINDS) + kind)


FACTORS_IN_ORDER = in_reading_order(FACTORS.values())
GROUP_OF = ByCode(
    {factor.code: factor.category for factor in FACTORS_IN_ORDER}
    | dict.fromkeys(SYNDROMES, "Geriatric syndromes")
    | {GAF: "Functioning"},
    lambda factor: factor.category,
)
RANK = ByCode[float]({code: position for position, code in enumerate(GROUP_OF)}, rank_of_site_factor)
# These are normal findings, but none of them says that the patient has no suicidal thoughts now.
NOT_A_DENIAL = {
    "suicidal.history_attempt_denied",
    "suicidal.plan_intent_denied",
    "suicidal.self_injury_denied",
}
