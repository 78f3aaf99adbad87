import re
from typing import Any
from uuid import uuid4

from django import forms
from django.core.exceptions import BadRequest, ValidationError
from django.http import QueryDict
from django.utils import timezone

from clinic_app.accounts.models import Team, User
from clinic_app.cohorts.criteria import About, Stored
from clinic_app.cohorts.forms import MAX_CRITERIA, CriterionForm
from clinic_app.cohorts.models import MEASURES, Analysis, Cohort, RowGrant
from clinic_app.core.forms import BookableDateField, SeenVersionField, offer
from ml_engine.codebook import SYNDROMES

# Each criterion's fields share a prefix, which begins with what it is about.
PREFIX = re.compile(rf"({'|'.join(About.values)})-[0-9a-f]{{8}}")


def form_for(stored: Stored, synthetic: bool) -> CriterionForm:
    prefix = f"{stored['about']}-{uuid4().hex[:8]}"
    return CriterionForm(stored["about"], synthetic, initial=stored, prefix=prefix)


def forms_in(data: QueryDict, synthetic: bool) -> list[CriterionForm]:
    prefixes = data.getlist("criterion")
    if len(prefixes) > 5 * MAX_CRITERIA or not all(map(PREFIX.fullmatch, prefixes)):
        raise BadRequest
    return [CriterionForm(prefix.partition("-")[0], synthetic, data, prefix=prefix) for prefix in prefixes]


class CohortForm(forms.ModelForm):
    seen_version = SeenVersionField()

    class Meta:
        model = Cohort
        fields = ["name", "purpose", "recruiting"]

    def __init__(self, data: QueryDict | None, cohort: Cohort, synthetic: bool) -> None:
        super().__init__(data, instance=cohort, initial={"seen_version": cohort.version})
        if data is None:
            self.criteria = [form_for(each, synthetic) for each in cohort.criteria]
        else:
            self.criteria = forms_in(data, synthetic)

    def clean(self) -> None:
        if len(self.criteria) > MAX_CRITERIA:
            raise ValidationError(f"A cohort has at most {MAX_CRITERIA} criteria.")
        if not all(each.is_valid() for each in self.criteria):
            raise ValidationError("Complete or remove the criteria that are marked.")
        self.instance.criteria = [each.stored for each in self.criteria]


class AnalysisForm(forms.Form):
    kind = forms.ChoiceField(choices=Analysis.Kind)
    measure = forms.ChoiceField(choices=MEASURES, required=False)


class GrantForm(forms.ModelForm):
    class Meta:
        model = RowGrant
        fields = ["approval", "until"]
        field_classes = {"until": BookableDateField}
        help_texts = {"until": "Up to two years ahead."}

    def clean_until(self) -> Any:
        if self.cleaned_data["until"] < timezone.localdate():
            raise ValidationError("This date has passed.")
        return self.cleaned_data["until"]


class UncodedForm(forms.Form):
    team = forms.ModelChoiceField(Team.objects.none(), required=False)
    syndrome = forms.ChoiceField(
        choices=[("", "All ten"), *((code, each.label) for code, each in SYNDROMES.items())], required=False
    )
    after = forms.IntegerField(min_value=0, max_value=2**62, required=False, widget=forms.HiddenInput)

    def __init__(self, data: QueryDict, actor: User) -> None:
        super().__init__(data)
        offer(self, "team", actor.teams.all(), empty="All my teams")
