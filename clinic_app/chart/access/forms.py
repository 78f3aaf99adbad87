from django import forms

from clinic_app.core.forms import PastDateField


class ReasonForm(forms.Form):
    reason = forms.CharField(
        label="Why you need this record now",
        min_length=10,
        max_length=1000,
        widget=forms.Textarea(attrs={"rows": 3}),
        help_text="The patient's team and an administrator read this.",
    )


class ExpectedDateField(PastDateField):
    is_expected = True  # It may be empty, but its label does not invite that.


class EmergencyForm(ReasonForm):
    who = forms.CharField(
        label="Record number or family name", max_length=100, widget=forms.TextInput({"autocomplete": "off"})
    )
    birth_date = ExpectedDateField(
        label="Date of birth", required=False, help_text="Needed unless the record has none."
    )
    field_order = ["who", "birth_date"]
