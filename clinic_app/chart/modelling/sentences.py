"""The sentences behind a count."""

from dataclasses import dataclass
from itertools import pairwise

from django import forms
from django.db.models import QuerySet
from django.http import QueryDict

from clinic_app.analysis.concepts import GAF, LABELS
from clinic_app.analysis.evidence import SplitText
from clinic_app.analysis.findings import QUOTE_MARGIN
from clinic_app.core.forms import offer
from clinic_app.validation.basis import Basis
from clinic_app.validation.models import Instance, Measurement
from clinic_app.validation.selectors import errors_not_shared, measurements_on
from ml_engine.codebook import CATEGORIES, SYNDROMES, Kind
from ml_engine.codebook.suicidality import LEVELS

PARTS = {
    "factors": "All factors",
    "abnormal": "Abnormal factors",
    "syndromes": "All syndromes",
    "suicidality": "Suicidality",
}


class Choice(forms.Form):
    """Which findings of a measurement, from the address."""

    category = forms.ChoiceField(choices=[(each, each) for each in CATEGORIES], required=False)
    part = forms.ChoiceField(choices=PARTS.items(), required=False)
    outcome = forms.MultipleChoiceField(choices=Instance.Outcome, required=False)
    not_in = forms.ModelChoiceField(Measurement.objects.none(), required=False)

    def __init__(self, data: QueryDict, basis: Basis) -> None:
        super().__init__(data)
        self.factors = basis.factors
        codes = [(code, code) for code in (*self.factors, *SYNDROMES, GAF)]
        self.fields["code"] = forms.ChoiceField(choices=codes, required=False)
        offer(self, "not_in", measurements_on(basis).defer("report"), empty=None)

    @property
    def title(self) -> str:
        code, category, part = (self.cleaned_data[name] for name in ("code", "category", "part"))
        return LABELS[code] if code else category or PARTS.get(part, "Errors")

    def among(self, measurement: Measurement) -> QuerySet[Instance]:
        """Of every outcome."""
        code, category, part, other = (self.cleaned_data[n] for n in ("code", "category", "part", "not_in"))
        instances = errors_not_shared(measurement, other) if other else measurement.instances.all()
        if code:
            return instances.filter(code=code)
        if part in ("syndromes", "suicidality"):
            return instances.filter(code__in=SYNDROMES if part == "syndromes" else LEVELS)
        if part or category:
            wanted = [f for f in self.factors.values() if category in ("", f.category)]
            return instances.filter(
                code__in=[f.code for f in wanted if part != "abnormal" or f.kind is Kind.ABNORMAL]
            )
        return instances


@dataclass(frozen=True)
class Piece:
    text: str
    is_marked: bool
    weight: float  # Of attention, where the sentence's highest is 1.


class Quoted:
    def __init__(self, instance: Instance, text: SplitText) -> None:
        self.instance, self.label = instance, LABELS[instance.code]
        self.note = instance.item.revision.note
        start, end = instance.start, instance.end
        first, last = text.sentences_around(start, end)
        first, last = max(first, start - QUOTE_MARGIN), min(last, end + QUOTE_MARGIN)
        words = [each for each in instance.attention if first <= each[0] and each[1] <= last]
        highest = max((weight for *_, weight in words), default=0) or 1
        weights = {at: weight / highest for at, _, weight in words}
        edges = sorted({first, last, start, end, *(edge for each in words for edge in each[:2])})
        self.pieces = [
            Piece(text.text[at:to], start <= at < end, round(weights.get(at, 0), 2))
            for at, to in (pairwise(edges) if end else [])
        ]


def quoted(instances: list[Instance]) -> list[Quoted]:
    texts = {each.item_id: SplitText(each.item.revision.text) for each in instances}
    return [Quoted(each, texts[each.item_id]) for each in instances]
