from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.http import QueryDict

from clinic_app.core.forms import SeenVersionField, VersionedForm
from clinic_app.screening.models import Questionnaire, Setup
from clinic_app.screening.results import Entry
from clinic_app.screening.services import LINK_DAYS, MAX_LINK_DAYS
from ml_engine.screener.bank import MAX_BANK_BYTES
from ml_engine.screener.formset import Method

MAX_RATINGS_BYTES = 10 << 20
METHODS = {Method.SEQUENTIAL: "Sequential (default)", Method.TREES: "Two extra-trees (published)"}
NOT_RATED = "skip"


class LinkForm(forms.Form):
    days = forms.TypedChoiceField(
        label="The link works for",
        coerce=int,
        choices=[(1, "1 day"), (3, "3 days"), (7, "1 week"), (MAX_LINK_DAYS, "2 weeks")],
        initial=LINK_DAYS,
    )


class ConfirmationForm(forms.Form):
    """A rating for each item that the patient was asked, starting from their own answer."""

    def __init__(self, data: QueryDict | None, entries: list[Entry]) -> None:
        super().__init__(data, prefix="rating")
        self.entries = [entry for entry in entries if entry.put_to_patient]
        for entry in self.entries:
            self.fields[entry.item.id] = forms.TypedChoiceField(
                choices=[(NOT_RATED, "Not rated"), *((each.value, each.name) for each in entry.item.levels)],
                coerce=lambda value: None if value == NOT_RATED else int(value),
                initial=entry.reported.value if entry.reported else NOT_RATED,
            )

    def rows(self) -> list[tuple[Entry, forms.BoundField]]:
        return [(entry, self[entry.item.id]) for entry in self.entries]


class DiagnosisForm(forms.Form):
    seen_version = SeenVersionField()
    diagnosis = forms.ChoiceField(
        label="Confirmed diagnosis",
        choices=[("", "Not confirmed"), *Questionnaire.Diagnosis.choices],
        required=False,
        help_text="From a full assessment, not from this questionnaire. It is used only to refit the forms.",
    )


class ContactsForm(VersionedForm):
    class Meta:
        model = Setup
        fields = ["crisis_contacts", "readers"]
        widgets = {"crisis_contacts": forms.Textarea({"rows": 5})}
        help_texts = {
            "crisis_contacts": "One a line, with one that answers day and night. Put a phone number in"
            " square brackets, as in [111], and patients can tap it to call.",
            "readers": "Begins the sentence “… will read your answers.” Anyone with a link can see it.",
        }


class LimitedFileField(forms.FileField):
    def __init__(self, *, limit: int, **options: Any) -> None:
        super().__init__(**options)
        self.limit = limit

    def validate(self, value: UploadedFile | None) -> None:
        super().validate(value)
        if value and (value.size or 0) > self.limit:
            raise forms.ValidationError(f"The file may be up to {self.limit >> 20} MB.")


class BankForm(forms.Form):
    bank = LimitedFileField(label="Item bank (TOML)", limit=MAX_BANK_BYTES)

    def clean_bank(self) -> str:
        try:
            return self.cleaned_data["bank"].read().decode("utf-8-sig")
        except UnicodeError as error:
            raise forms.ValidationError("Save the bank as UTF-8 text.") from error


class RefitForm(forms.Form):
    origin = forms.ChoiceField(
        label="Fit to", choices=[("file", "A file of ratings"), ("sessions", "Diagnosed full-bank sessions")]
    )
    ratings = LimitedFileField(
        label="File of ratings",
        limit=MAX_RATINGS_BYTES,
        required=False,
        help_text="CSV with person_id, diagnosis and a column for each item. An empty cell is missing.",
    )
    source = forms.CharField(
        label="Who was rated", max_length=300, help_text="For the card, such as: first-episode clinic, 2024."
    )
    method = forms.ChoiceField(choices=METHODS.items())
    psychotic_comparison = forms.BooleanField(
        label="Everyone with a mood disorder had psychosis",
        required=False,
        help_text="Only then can the forms tell psychotic mania or depression from schizophrenia.",
    )

    def clean(self) -> None:
        from_file, given = self.cleaned_data.get("origin") == "file", bool(self.cleaned_data.get("ratings"))
        if from_file != given and "ratings" not in self.errors:
            self.add_error("ratings", "Choose a file." if from_file else "Fitting to sessions takes no file.")
