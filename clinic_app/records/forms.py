"""The form that both a patient's clinicians and the administrators use."""

from typing import Any

from django import forms

from clinic_app.accounts.models import User
from clinic_app.core.forms import SeenVersionField, offer
from clinic_app.records.models import Patient
from clinic_app.records.restriction import nameable_for


class RestrictionForm(forms.Form):
    seen_version = SeenVersionField()
    staff = forms.ModelMultipleChoiceField(
        User.objects.none(),
        label="Staff of the patient's teams",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Tick nobody to leave the record open to its teams.",
    )
    other = forms.ModelChoiceField(
        User.objects.none(),
        label="Also name, ahead of a transfer",
        required=False,
        help_text="They see the record once one of their teams has the patient.",
    )

    def __init__(self, data: Any, patient: Patient) -> None:
        named = list(patient.named_staff.values_list("user", flat=True))
        super().__init__(data, initial={"seen_version": patient.version, "staff": named})
        teams = patient.periods.filter(responsible=True).values("team")
        near = [*named, *User.objects.filter(teams__in=teams).values_list("pk", flat=True)]
        offer(self, "staff", nameable_for(patient).filter(pk__in=near), empty=None)
        offer(self, "other", nameable_for(patient).exclude(pk__in=near), empty="Nobody")

    @property
    def change(self) -> dict[str, Any]:
        """The arguments of `restrict`."""
        given = self.cleaned_data
        staff = [*given["staff"], *filter(None, [given["other"]])]
        return {"staff": staff, "seen_version": given["seen_version"]}
