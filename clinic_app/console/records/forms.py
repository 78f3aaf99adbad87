from typing import Any

from django import forms

from clinic_app.records.models import Erasure, Patient


class NumberForm(forms.Form):
    number = forms.CharField(
        label="Record number", max_length=64, widget=forms.TextInput({"autocomplete": "off"})
    )


class MergeForm(forms.Form):
    same_person = forms.BooleanField(label="I have checked that these are one person")


class ErasureForm(forms.Form):
    ground = forms.ChoiceField(choices=[("", "Choose"), *Erasure.Ground.choices])
    number = forms.CharField(
        label="Type the record number to confirm",
        max_length=64,
        widget=forms.TextInput({"autocomplete": "off"}),
    )

    def __init__(self, data: Any, patient: Patient) -> None:
        super().__init__(data)
        self.patient = patient

    def clean_number(self) -> str:
        if self.cleaned_data["number"].upper() != self.patient.number.upper():
            raise forms.ValidationError("That is not this record's number.")
        return self.cleaned_data["number"]
