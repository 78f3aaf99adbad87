import re

from django import forms
from django.core.exceptions import ValidationError

from clinic_app.analysis.corrections import Concept, Place, Seen
from clinic_app.analysis.models import Verdict
from ml_engine.codebook import Assertion

PLACE = re.compile(r"([a-z0-9_.]+):(\d{1,8}):(\d{1,8})", re.ASCII)
JUDGEMENTS = (Verdict.CONFIRMED, Verdict.REJECTED, Verdict.UNDONE)


class PlaceField(forms.Field):
    def to_python(self, value: str | None) -> Place | None:
        if not value:
            return None
        if match := PLACE.fullmatch(value):
            return Place(match[1], int(match[2]), int(match[3]))
        raise ValidationError("That is not a finding.")


class SeenForm(forms.Form):
    revision_number = forms.IntegerField()
    last_correction_id = forms.IntegerField()

    @property
    def seen(self) -> Seen:
        return Seen(self.cleaned_data["revision_number"], self.cleaned_data["last_correction_id"])


class JudgementForm(SeenForm):
    """The button pressed is named after its verdict, and its value is the finding's place."""

    confirmed = PlaceField(required=False)
    rejected = PlaceField(required=False)
    undone = PlaceField(required=False)

    def clean(self) -> None:
        given = [verdict for verdict in JUDGEMENTS if self.cleaned_data.get(verdict)]
        if len(given) != 1:
            raise ValidationError("Choose one finding and one verdict.")
        self.verdict, self.place = given[0], self.cleaned_data[given[0]]


class ConceptForm(SeenForm):
    """Names a finding: in place of the one at `place`, or anew for `words`."""

    concept = forms.RegexField(
        rf"^[a-z0-9_.]{{1,60}}(:({'|'.join(Assertion)}))?\Z", error_messages={"invalid": "Choose a finding."}
    )
    gaf = forms.IntegerField(label="GAF", min_value=1, max_value=100, required=False)
    place = PlaceField(required=False)
    words = forms.CharField(required=False)
    start = forms.IntegerField(min_value=0, max_value=2**31, required=False)

    @property
    def chosen(self) -> Concept:
        code, _, assertion = self.cleaned_data["concept"].partition(":")
        return Concept(code, assertion or Assertion.PRESENT, self.cleaned_data["gaf"])


class DismissalForm(SeenForm):
    correction_id = forms.IntegerField()
