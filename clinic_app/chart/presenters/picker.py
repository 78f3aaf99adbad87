"""The concepts that a clinician can choose from when adding or changing a finding."""

from dataclasses import dataclass
from functools import cache

from django.template.loader import render_to_string

from clinic_app.analysis.concepts import kind_of, words_for
from clinic_app.chart.presenters.ordering import FACTORS_IN_ORDER, GROUP_OF
from ml_engine.codebook import SYNDROMES, Assertion, Kind


@dataclass(frozen=True)
class Option:
    value: str
    label: str
    group: str
    kind: Kind
    definition: str


OPTIONS = [Option(f.code, f.label, f.category, f.kind, f.definition) for f in FACTORS_IN_ORDER] + [
    Option(f"{code}:{how}", words_for(code, how), GROUP_OF[code], kind_of(code, how), syndrome.definition)
    for code, syndrome in SYNDROMES.items()
    for how in Assertion
]


@cache
def options_html() -> str:
    return render_to_string("chart/note/options.html", {"options": OPTIONS})
