"""Fields and base forms that the screens share."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, cast

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.forms.renderers import TemplatesSetting
from django.http import QueryDict
from django.utils import timezone

EARLIEST_DATE = date(1890, 1, 1)


class Renderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


class DatePicker(forms.DateInput):
    input_type = "date"

    def __init__(self) -> None:
        super().__init__(format="%Y-%m-%d")


class PastDateField(forms.DateField):
    """Today or earlier. Only spellings that cannot confuse day and month are accepted."""

    days_ahead = 0
    widget = DatePicker
    input_formats = ["%Y-%m-%d", "%d %b %Y", "%d %B %Y"]
    default_error_messages = {"invalid": "Enter a date such as 2026-03-14 or 14 Mar 2026."}

    def validate(self, value: date | None) -> None:
        super().validate(value)
        if value and value > timezone.localdate() + timedelta(self.days_ahead):
            raise ValidationError("Check the year." if self.days_ahead else "This date is in the future.")
        if value and value < EARLIEST_DATE:
            raise ValidationError("Check the year.")


class BookableDateField(PastDateField):
    days_ahead = 2 * 365


class SeenVersionField(forms.IntegerField):
    widget = forms.HiddenInput

    def __init__(self) -> None:
        super().__init__(min_value=1, max_value=2**31 - 2)


def offer(form: forms.BaseForm, name: str, choices: QuerySet[Any], *, empty: str | None) -> None:
    field = cast(forms.ModelChoiceField, form.fields[name])
    field.queryset, field.empty_label = choices, empty


def carry_version(form: forms.BaseForm, version: int) -> None:
    """After a refusal that showed the user what changed, lets the next save go through."""
    form.data = form.data.copy()  # type: ignore[attr-defined]
    form.data["seen_version"] = version


@dataclass(frozen=True)
class Difference:
    label: str
    saved: Any
    in_conflict: bool


class VersionedForm(forms.ModelForm):
    """Edits a Versioned row, carrying the version and the values that the user saw."""

    seen_version = SeenVersionField()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["seen_version"].initial = self.instance.version
        self.differences: list[Difference] = []
        if self.instance.pk:
            for field in self.fields.values():
                field.show_hidden_initial = not field.widget.is_hidden

    def check(self) -> None:
        """Validates the filled-in instance, by the rules that the API applies too."""

    def full_clean(self) -> None:
        super().full_clean()
        if self.is_bound and not self.errors:
            try:
                self.check()
            except ValidationError as error:
                self.add_error(None, error)

    @property
    def edited(self) -> list[str]:
        """The fields that differ from what is saved now; `changed_data` has those that the user touched."""
        return [
            each.name for each in self.visible_fields() if each.field.has_changed(each.initial, each.data)
        ]

    @property
    def edit(self) -> dict[str, Any]:
        """The arguments that every editing service takes."""
        return {"seen_version": self.cleaned_data["seen_version"], "fields": self.edited}

    def show_colleagues_edit(self) -> None:
        """Takes the colleague's values where the user touched nothing, and lists every difference."""
        touched, edited = self.changed_data, self.edited
        self.differences = [Difference(str(self[n].label), self._saved(n), n in touched) for n in edited]
        carry_version(self, self.fields["seen_version"].initial)
        data = cast(QueryDict, self.data)
        for field in self.visible_fields():
            saved = field.field.prepare_value(field.initial)
            values = [
                str(each) for each in (saved if isinstance(saved, list) else [saved]) if each is not None
            ]
            data.setlist(field.html_initial_name, values)
            if field.name not in touched:
                data.setlist(field.html_name, values)

    def _saved(self, name: str) -> Any:
        value, field = self[name].initial, self.fields[name]
        if isinstance(value, bool):
            return "Yes" if value else "No"
        if not isinstance(field, forms.ChoiceField):
            return value
        chosen = value if isinstance(value, list) else [value]
        keys = {str(getattr(each, "pk", each)) for each in chosen}
        return ", ".join(str(label) for key, label in field.widget.choices if str(key) in keys)
