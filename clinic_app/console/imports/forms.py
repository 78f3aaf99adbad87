from collections import Counter
from datetime import date
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.http import QueryDict

from clinic_app.core.forms import PastDateField
from clinic_app.exchange.models import Hold, Layout, Source
from clinic_app.exchange.reading.layouts import matched
from clinic_app.exchange.schema import Table
from clinic_app.exchange.services import MAX_UPLOAD_BYTES, Options
from clinic_app.records.groups import GROUPS
from ml_engine.files.dates import Order

DATE_ORDERS = [
    ("", "Work it out, and ask if in doubt"),
    (Order.DAY_FIRST.value, "Day first: 03/04 is 3 April"),
    (Order.MONTH_FIRST.value, "Month first: 03/04 is 4 March"),
]


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = FilesInput(attrs={"data-max-bytes": MAX_UPLOAD_BYTES})

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile]:
        clean_one = super().clean
        return [clean_one(file) for file in data or [None]]


class UploadForm(forms.Form):
    uploads = FilesField(
        label="Files",
        allow_empty_file=True,
        help_text="Tables (CSV, TSV, xlsx), notes with a manifest, FHIR or OMOP. Zip a folder. Up to 4 GB.",
    )
    team = forms.CharField(
        max_length=100,
        widget=forms.TextInput(attrs={"list": "teams", "autocomplete": "off"}),
        help_text="Takes the patients who have no team period in the files. A new name makes a team.",
    )
    source = forms.CharField(
        label="Source system",
        max_length=100,
        initial=Source.DEFAULT_NAME,
        widget=forms.TextInput(attrs={"list": "sources", "autocomplete": "off"}),
        help_text="Ids count within one system. Use the same name each time.",
    )
    complete_to = PastDateField(
        required=False, help_text="The last day that the extract covers. Otherwise its latest row decides."
    )
    date_order = forms.ChoiceField(choices=DATE_ORDERS, required=False)
    any_team = forms.BooleanField(label="These files may change patients of other teams", required=False)
    one_off = forms.BooleanField(
        label="A one-off load: never warn that this new source is late", required=False
    )
    # An upload loses its date, so the page sends it along.
    file_dates = forms.CharField(required=False, widget=forms.HiddenInput)

    def clean_file_dates(self) -> list[date]:
        return [forms.DateField().clean(each) for each in self.cleaned_data["file_dates"].split()]

    def options(self) -> Options:
        given = {
            name: value for name, value in self.cleaned_data.items() if name not in ("uploads", "file_dates")
        }
        return Options(dry_run=True, **given)


class ColumnsForm(forms.Form):
    """Says which of a file's columns is which, or (with no table) that the file is to be left out."""

    def __init__(self, data: QueryDict | None, table: Table | None, file: dict[str, Any]) -> None:
        super().__init__(data)
        self.table, self.signature = table, file["signature"]
        if table is None:
            return
        read_so = file.get("table") == table.name
        guesses = file["columns"] if read_so else matched(table, file["titles"], named=True).titles
        choices = [("", "Not in this file"), *((title, title) for title in file["titles"])]
        for name, column in table.columns.items():
            needed = name in table.required
            label = f"{column.label} (required)" if needed else column.label
            self.fields[name] = forms.ChoiceField(
                label=label, choices=choices, required=needed, initial=guesses.get(name)
            )
        self.fields["date_order"] = forms.ChoiceField(
            choices=DATE_ORDERS, required=False, initial=file.get("date_order")
        )
        self.order_fields([*table.required, "date_order"])

    def columns(self) -> dict[str, str]:
        return {name: title for name, title in self.cleaned_data.items() if title and name != "date_order"}

    def clean(self) -> None:
        if twice := [title for title, count in Counter(self.columns().values()).items() if count > 1]:
            raise forms.ValidationError(f"The column {twice[0]} is chosen twice.")

    def layout(self) -> Layout:
        return Layout(
            signature=self.signature,
            table=self.table.name if self.table else "",
            columns=self.columns(),
            date_order=self.cleaned_data.get("date_order", ""),
        )


class DecisionForm(forms.Form):
    decision = forms.ChoiceField(choices=Hold.Decision.choices)


class SourceForm(forms.Form):
    late_after_days = forms.IntegerField(
        label="Warn when it is more than this many days behind",
        min_value=1,
        max_value=400,
        required=False,
        help_text="Leave empty for a one-off load or a retired system, which clinicians are not told about.",
    )


class CodeForm(forms.Form):
    system = forms.CharField(
        label="Code system", max_length=40, help_text="ICD-10, ICD-9, SNOMED CT or your own."
    )
    code = forms.CharField(max_length=40, help_text="An ICD code covers those below it.")
    group = forms.ChoiceField(
        choices=[
            ("", "Choose a group"),
            *((code, f"{group.name} ({code})") for code, group in GROUPS.items()),
        ]
    )
