"""The order in which a clinician reads findings: risk first, then down the examination."""

from pathlib import Path

from clinic_app.analysis.concepts import GAF
from ml_engine.codebook import FACTORS, SYNDROMES, Kind

CATEGORIES = Path(__file__).with_name("categories.txt").read_text(encoding="utf-8").splitlines()
KINDS = [Kind.ABNORMAL, Kind.NEUTRAL, Kind.NORMAL, Kind.HISTORY]
FACTORS_IN_ORDER = sorted(FACTORS.values(), key=lambda f: (CATEGORIES.index(f.category), KINDS.index(f.kind)))
GROUP_OF = (
    {factor.code: factor.category for factor in FACTORS_IN_ORDER}
    | dict.fromkeys(SYNDROMES, "Geriatric syndromes")
    | {GAF: "Functioning"}
)
RANK = {code: position for position, code in enumerate(GROUP_OF)}
# These are normal findings, but none of them says that the patient has no suicidal thoughts now.
NOT_A_DENIAL = {
    "suicidal.history_attempt_denied",
    "suicidal.plan_intent_denied",
    "suicidal.self_injury_denied",
}
