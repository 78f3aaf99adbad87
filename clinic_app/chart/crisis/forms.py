from dataclasses import fields
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import UploadedFile

from clinic_app.accounts.models import User
from clinic_app.alerts.models import Action
from clinic_app.chart.forms.care import ActionForm
from clinic_app.core.forms import PastDateField, SeenVersionField, VersionedForm, offer
from clinic_app.crisis.models import Review, Schedule, Site
from clinic_app.crisis.store import imported_models
from clinic_app.records.models import Patient
from clinic_app.registry.models import ModelVersion
from ml_engine.crisis.definition import CODE_OR_RANGE, Definition
from ml_engine.crisis.modelfile import MAX_BYTES

MOST_TERMS = 200
MAX_CONCEPT_BYTES = 4 * 2**20


class ReviewForm(ActionForm):
    """For someone who is not on the list, it adds them."""

    seen_version = forms.IntegerField(widget=forms.HiddenInput, min_value=0)
    verdict = forms.ChoiceField(
        label="The team's view",
        choices=[each for each in Review.Verdict.choices if each[0] != Review.Verdict.ADDED],
        widget=forms.RadioSelect,
        error_messages={"required": "Choose agree, disagree or already known."},
    )
    comment = forms.CharField(widget=forms.Textarea(attrs={"rows": 2}), max_length=2000, required=False)
    field_order = ["verdict", "comment"]

    def __init__(self, data: Any, patient: Patient, actor: User, *, is_listed: bool) -> None:
        super().__init__(data, patient, actor)
        self.fields["description"].required = False
        self.fields["description"].label = "Action"
        if not is_listed:
            del self.fields["verdict"]
            self.fields["comment"].label = "Why the team is adding them"

    @property
    def review(self) -> dict[str, Any]:
        cleaned = self.cleaned_data
        action: Action | None = self.instance if cleaned["description"] else None
        return {
            "seen_reviews": cleaned["seen_version"],
            "verdict": cleaned.get("verdict", Review.Verdict.ADDED),
            "comment": cleaned["comment"],
            "action": action,
        }


class ScheduleForm(VersionedForm):
    class Meta:
        model = Schedule
        fields = ["size", "weekday"]


class Terms(forms.CharField):
    """A list, typed with commas between."""

    def __init__(self, label: str, help_text: str) -> None:
        widget = forms.Textarea(attrs={"rows": 2})
        super().__init__(label=label, help_text=help_text, widget=widget, required=False, max_length=4000)

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        parts = super().clean(value).replace("\n", ",").replace(";", ",").split(",")
        terms = list(dict.fromkeys(filter(None, map(str.strip, parts))))
        if len(terms) > MOST_TERMS:
            raise ValidationError(f"Give at most {MOST_TERMS}.")
        return terms


class Codes(Terms):
    def clean(self, value: Any) -> list[str]:
        codes = [
            each.upper().replace("\N{EN DASH}", "-").replace(" - ", "-") for each in super().clean(value)
        ]
        for code in codes:
            first, _, last = code.partition("-")
            if not CODE_OR_RANGE.fullmatch(code) or (last and last < first[: len(last)]):
                raise ValidationError(f"“{code}” is not a code such as F23, or a range such as X60-X84.")
        return codes


class DefinitionForm(forms.Form):
    seen_version = SeenVersionField()
    admissions = forms.BooleanField(label="An admission or transfer to a psychiatric unit", required=False)
    crisis_contacts = forms.BooleanField(label="A crisis contact", required=False)
    emergency_contacts = forms.BooleanField(label="A psychiatric emergency contact", required=False)
    unnamed_services = forms.BooleanField(
        label="Count a visit that names no service as psychiatric", required=False
    )
    psychiatric_words = Terms(
        "A service is psychiatric if a word in its name begins with",
        "Add your wards' names. Leave it empty if every service in these records is psychiatric.",
    )
    intervention_words = Terms(
        "An intervention is suicide-related if a word in its name begins with",
        "Leave it empty to count none.",
    )
    routine_words = Terms("Unless a word in its name begins with", "Routine screening is not a crisis.")
    acute_codes = Codes(
        "Acute diagnoses, when made during any stay",
        "ICD-10 or ICD-9. A code includes all that begin with it.",
    )
    suicide_codes = Codes(
        "Codes that mark a death as a suspected suicide",
        "When dated from two weeks before the death onwards.",
    )

    @property
    def definition(self) -> Definition:
        return Definition(**{each.name: self.cleaned_data[each.name] for each in fields(Definition)})

    def clean(self) -> None:
        sources = ["admissions", "crisis_contacts", "emergency_contacts"]
        sources += ["intervention_words", "acute_codes", "suicide_codes"]
        if not self.errors and not any(self.cleaned_data[name] for name in sources):
            raise ValidationError("Nothing would count as a crisis. Choose at least one kind of event.")


class TrainingForm(forms.Form):
    test_from = PastDateField(
        label="Test on the weeks from", required=False, help_text="By default the last quarter of the crises."
    )
    other = forms.ModelChoiceField(
        ModelVersion.objects.none(),
        label="Another site's model",
        required=False,
        help_text="It is tested as it is, and tuned here.",
    )

    def __init__(self, data: Any, site: Site) -> None:
        super().__init__(data, initial={"other": imported_models(site).first()})
        offer(self, "other", imported_models(site), empty="None")


class UploadForm(forms.Form):
    file = forms.FileField()
    max_bytes, advice = MAX_BYTES, ""

    def clean_file(self) -> UploadedFile:
        file = self.cleaned_data["file"]
        if file.size > self.max_bytes:
            raise ValidationError(f"The file may be up to {self.max_bytes // 2**20} MB.{self.advice}")
        return file


class ConceptsForm(UploadForm):
    max_bytes, advice = MAX_CONCEPT_BYTES, " The command crisis_import_concepts takes any size."
