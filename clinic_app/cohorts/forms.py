"""Checking a criterion. The builder shows these forms, and the API validates with them."""

import re
from datetime import date
from itertools import groupby
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.core.validators import ProhibitNullCharactersValidator

from clinic_app.cohorts.code_sets import OFFERED
from clinic_app.cohorts.criteria import About, Source, Stored
from clinic_app.cohorts.typed_codes import codes_in
from clinic_app.core.forms import PastDateField
from clinic_app.records.models import Patient
from clinic_app.vocabulary.selectors import all_factors
from ml_engine.codebook import SYNDROMES

MAX_CRITERIA = 20
MAX_TERMS = 200
WINDOW = ["last_days", "since", "until"]
RANGE = ["minimum", "maximum"]
FIELDS: dict[str, list[str]] = {
    About.DIAGNOSIS: ["ready_set", "codes", "primary_only", *WINDOW],
    About.AGE: RANGE,
    About.SEX: ["sex"],
    About.MEDICATION: ["names", *WINDOW],
    About.ADMISSIONS: [*RANGE, *WINDOW],
    About.CGI_S: [*RANGE, *WINDOW],
    About.GAF: [*RANGE, *WINDOW],
    About.FACTOR: ["factors", *WINDOW],
    About.SUICIDALITY: [*RANGE, *WINDOW],
    About.SYNDROME: ["syndrome", "found", *WINDOW],
    About.CARE: [],
}
SCALES: dict[str, tuple[int, int]] = {
    About.AGE: (0, 130),
    About.ADMISSIONS: (0, 1000),
    About.CGI_S: (1, 7),
    About.GAF: (1, 100),
    About.SUICIDALITY: (0, 4),
}
HINTS: dict[str, str] = {
    About.DIAGNOSIS: "A code takes in those below it: F32 finds F32.1. A range is written F20-F29.",
    About.AGE: "In years, today or at death.",
    About.MEDICATION: "Any part of the name, in a prescription that ran at some time in the window.",
    About.ADMISSIONS: "The number that began in the window.",
    About.CGI_S: "Any rating at a visit, from 1 (not ill) to 7 (extreme).",
    About.GAF: "Any rating at a visit, from 1 to 100. Estimates are not used.",
    About.FACTOR: "Any of those chosen; hold Ctrl or \N{PLACE OF INTEREST SIGN} to choose several.",
    About.SUICIDALITY: "In any note: 0 denied, 1 ideation, 2 intent, 3 plan, 4 attempt. Silence is not 0.",
}


class TermsField(forms.Field):
    """A list, typed with commas between."""

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> list[str]:
        text = self.prepare_value(value) or ""
        ProhibitNullCharactersValidator()(text)
        terms = list(dict.fromkeys(filter(None, map(str.strip, re.split(r"[,;\n]", text)))))
        if len(terms) > MAX_TERMS or any(len(term) > 100 for term in terms):
            raise ValidationError(
                f"Give at most {MAX_TERMS}, each of up to 100 characters, with commas between."
            )
        return terms


class CriterionForm(forms.Form):
    exclude = forms.BooleanField(
        label="Rule", required=False, widget=forms.Select(choices=[(False, "Include"), (True, "Exclude")])
    )
    ready_set = forms.ChoiceField(
        choices=[("", "None"), *((name, each.label) for name, each in OFFERED.items())], required=False
    )
    codes = TermsField(label="Or ICD-10 or ICD-9 codes", required=False)
    primary_only = forms.BooleanField(required=False)
    sex = forms.ChoiceField(choices=Patient.Sex)
    names = TermsField(label="Names, with commas between")
    factors = forms.MultipleChoiceField(
        label="Findings",
        error_messages={"required": "Choose at least one."},
        widget=forms.SelectMultiple({"size": 7}),
    )
    syndrome = forms.ChoiceField(choices=[(code, each.label) for code, each in SYNDROMES.items()])
    found = forms.ChoiceField(choices=Source, required=False)
    minimum = forms.IntegerField()
    maximum = forms.IntegerField()
    last_days = forms.IntegerField(label="In the last (days)", min_value=1, max_value=36500, required=False)
    since = PastDateField(label="Or from", required=False)
    until = PastDateField(required=False)

    def __init__(self, about: str, synthetic: bool, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.about, self.title, self.hint = about, About(about).label, HINTS.get(about, "")
        self.fields = {name: self.fields[name] for name in ["exclude", *FIELDS[about]]}
        if about in SCALES:
            least, most = SCALES[about]
            for name, label in zip(RANGE, ("At least", "At most"), strict=True):
                self.fields[name] = forms.IntegerField(
                    label=label, min_value=least, max_value=most, required=False
                )
        if isinstance(factors := self.fields.get("factors"), forms.ChoiceField):
            known = sorted(all_factors(synthetic).values(), key=lambda factor: factor.category)
            by_category = groupby(known, lambda factor: factor.category)
            factors.choices = [(name, [(f.code, f.label) for f in each]) for name, each in by_category]

    def clean_codes(self) -> list[str]:
        return [code for term in self.cleaned_data["codes"] for code in codes_in(term)]

    def clean(self) -> None:
        given = self.stored
        if self.errors:
            return
        if self.about == About.DIAGNOSIS and not given.keys() & {"ready_set", "codes"}:
            raise ValidationError("Choose a ready set, or type codes.")
        if self.about in SCALES and not given.keys() & RANGE:
            raise ValidationError("Give the least, the most or both.")
        if "last_days" in given and given.keys() & {"since", "until"}:
            raise ValidationError("Give the last so many days or dates, not both.")
        for first, last in (RANGE, ("since", "until")):
            if first in given and last in given and given[last] < given[first]:
                raise ValidationError("The range ends before it begins.")

    @property
    def problems(self) -> str:
        labels = {name: f"{str(self[name].label).removeprefix('Or ')}: " for name in self.fields}
        return " ".join(f"{labels.get(name, '')}{causes[0]}" for name, causes in self.errors.items())

    @property
    def stored(self) -> Stored:
        return {"about": str(self.about)} | {
            name: value.isoformat() if isinstance(value, date) else value
            for name, value in self.cleaned_data.items()
            if value is not False and value not in (None, "", [])
        }
