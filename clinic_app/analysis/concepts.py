"""Everything that a finding can be about: the factors, the syndromes and a stated GAF."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from django.db.models import Q

from clinic_app.vocabulary.selectors import all_factors, factor_named
from ml_engine.codebook import FACTORS, SYNDROMES, Assertion, Factor, Kind

Value = TypeVar("Value")


class ByCode(dict[str, Value]):
    """A table of the shipped concepts, which also answers for any factor that a clinic has added."""

    def __init__(self, shipped: Mapping[str, Value], of_site_factor: Callable[[Factor], Value]) -> None:
        super().__init__(shipped)
        self.of_site_factor = of_site_factor

    def __missing__(self, code: str) -> Value:
        return self.of_site_factor(factor_named(code))


GAF = "gaf"
ASSERTION_WORDS = {
    Assertion.PRESENT: "present",
    Assertion.NEGATED: "denied or absent",
    Assertion.HYPOTHETICAL: "risk or precaution",
    Assertion.OTHER_PERSON: "someone else",
}
IS_FACTOR = ~Q(code__in=[*SYNDROMES, GAF])
LABELS = ByCode(
    {code: factor.label for code, factor in FACTORS.items()}
    | {code: syndrome.label for code, syndrome in SYNDROMES.items()}
    | {GAF: "Stated GAF"},
    lambda factor: factor.label,
)


def known_codes(synthetic: bool) -> set[str]:
    """Those that a clinic's findings may have, retired or not."""
    return {*LABELS, *all_factors(synthetic)}


def words_for(code: str, assertion: str = Assertion.PRESENT, value: int | None = None) -> str:
    if code in SYNDROMES:
        return f"{LABELS[code]}: {ASSERTION_WORDS[Assertion(assertion)]}"
    return LABELS[code] if value is None else f"{LABELS[code]} {value}"


def kind_of(code: str, assertion: str = Assertion.PRESENT) -> Kind:
    if code in SYNDROMES:
        return {Assertion.PRESENT: Kind.ABNORMAL, Assertion.NEGATED: Kind.NORMAL}.get(
            Assertion(assertion), Kind.NEUTRAL
        )
    return Kind.NEUTRAL if code == GAF else factor_named(code).kind
