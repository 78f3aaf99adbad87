"""The concepts that a clinician can choose from when adding or changing a finding."""

from dataclasses import dataclass
from functools import lru_cache

from django.template.loader import render_to_string

from clinic_app.analysis.concepts import kind_of, words_for
from clinic_app.chart.presenters.ordering import GROUP_OF, in_reading_order
from clinic_app.vocabulary.selectors import current_factors
from ml_engine.codebook import SYNDROMES, Assertion, Kind


@dataclass(frozen=True)
class Option:
    value: str
    label: str
    group: str
    kind: Kind
    definition: str


SYNDROME_OPTIONS = [
    Option(f"{code}:{how}", words_for(code, how), GROUP_OF[code], kind_of(code, how), syndrome.definition)
    for code, syndrome in SYNDROMES.items()
    for how in Assertion
]


def options(synthetic: bool) -> list[Option]:
    factors = in_reading_order(current_factors(synthetic).values())
    return [Option(f.code, f.label, f.category, f.kind, f.explanation) for f in factors] + SYNDROME_OPTIONS


def options_html(synthetic: bool) -> str:
    return rendered(tuple(options(synthetic)))


@lru_cache(maxsize=4)
def rendered(offered: tuple[Option, ...]) -> str:
    return render_to_string("chart/note/options.html", {"options": offered})
