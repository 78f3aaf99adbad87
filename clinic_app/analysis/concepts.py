"""Everything that a finding can be about: the factors, the syndromes and a stated GAF."""

from ml_engine.codebook import FACTORS, SYNDROMES, Assertion, Kind

GAF = "gaf"
ASSERTION_WORDS = {
    Assertion.PRESENT: "present",
    Assertion.NEGATED: "denied or absent",
    Assertion.HYPOTHETICAL: "risk or precaution",
    Assertion.OTHER_PERSON: "someone else",
}
LABELS = (
    {code: factor.label for code, factor in FACTORS.items()}
    | {code: syndrome.label for code, syndrome in SYNDROMES.items()}
    | {GAF: "Stated GAF"}
)
ABNORMAL_CODES = [code for code, factor in FACTORS.items() if factor.kind == Kind.ABNORMAL]


def words_for(code: str, assertion: str = Assertion.PRESENT, value: int | None = None) -> str:
    if code in SYNDROMES:
        return f"{LABELS[code]}: {ASSERTION_WORDS[Assertion(assertion)]}"
    return LABELS[code] if value is None else f"{LABELS[code]} {value}"


def kind_of(code: str, assertion: str = Assertion.PRESENT) -> Kind:
    if code in SYNDROMES:
        return {Assertion.PRESENT: Kind.ABNORMAL, Assertion.NEGATED: Kind.NORMAL}.get(
            Assertion(assertion), Kind.NEUTRAL
        )
    return FACTORS[code].kind if code in FACTORS else Kind.NEUTRAL
