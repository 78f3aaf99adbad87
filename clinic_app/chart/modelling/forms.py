from django import forms

from clinic_app.validation.services import METHODS, QUICK


class RetrainForm(forms.Form):
    method = forms.ChoiceField(choices=METHODS.items(), initial=QUICK)


class ChangeForm(forms.Form):
    """`seen` is the activation that stood when the page was shown."""

    seen = forms.IntegerField(min_value=0, widget=forms.HiddenInput)
    reason = forms.CharField(max_length=300, required=False)
