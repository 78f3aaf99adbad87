from datetime import date, timedelta
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils import timezone

from clinic_app.accounts.models import Team, User
from clinic_app.accounts.selectors import clinicians_in
from clinic_app.alerts.models import Action
from clinic_app.chart.forms.records import PatientForm
from clinic_app.core.forms import DatePicker, PastDateField, SeenVersionField, VersionedForm, offer
from clinic_app.records.models import Patient, TeamPeriod
from clinic_app.records.restriction import named_clinicians


class JoinForm(forms.Form):
    team = forms.ModelChoiceField(Team.objects.none())
    start = PastDateField(label="With the team from", initial=timezone.localdate)

    def __init__(self, data: Any, *, teams: QuerySet[Team], **kwargs: Any) -> None:
        super().__init__(data, **kwargs)
        offer(self, "team", teams, empty=None if len(teams) == 1 else "Choose a team")


class ReturnForm(JoinForm):
    number = forms.CharField(label="Record number", max_length=64)
    birth_date = PastDateField(label="Date of birth")
    field_order = ["number", "birth_date"]


class RegistrationForm(PatientForm):
    team = forms.ModelChoiceField(Team.objects.none())
    start = PastDateField(label="With the team from", initial=timezone.localdate)
    keyworker = forms.ModelChoiceField(User.objects.none(), required=False)

    class Meta(PatientForm.Meta):
        fields = [name for name in PatientForm.Meta.fields if name != "death_date"]

    def __init__(self, data: Any, actor: User) -> None:
        super().__init__(data, initial={"keyworker": actor})
        offer(self, "team", actor.teams.all(), empty=None if len(actor.team_ids) == 1 else "Choose a team")
        offer(self, "keyworker", clinicians_in(actor.team_ids), empty="Nobody yet")


class PeriodForm(VersionedForm):
    class Meta:
        model = TeamPeriod
        fields = ["keyworker", "start", "end"]
        field_classes = {"start": PastDateField, "end": PastDateField}

    def __init__(self, data: Any, period: TeamPeriod) -> None:
        super().__init__(data, instance=period)
        if period.end:
            self.fields["end"].required = True
            del self.fields["keyworker"]
        else:
            del self.fields["end"]
            offer(self, "keyworker", clinicians_in([period.team_id]), empty="Nobody")


class DischargeForm(forms.Form):
    seen_version = SeenVersionField()
    end = PastDateField(label="Date", initial=timezone.localdate)


class TransferForm(DischargeForm):
    to = forms.ModelChoiceField(Team.objects.none(), label="To team", empty_label="Choose a team")
    field_order = ["to"]


class ActionForm(forms.ModelForm):
    class Meta:
        model = Action
        fields = ["description", "owner", "due"]
        widgets = {"due": DatePicker}

    def __init__(self, data: Any, patient: Patient, actor: User, **kwargs: Any) -> None:
        initial = {"owner": actor, "due": timezone.localdate()}
        super().__init__(data, instance=Action(patient=patient), initial=initial, **kwargs)
        teams = patient.periods.filter(responsible=True).values_list("team", flat=True)
        offer(
            self,
            "owner",
            named_clinicians(patient) if patient.restricted else clinicians_in(teams),
            empty=None,
        )

    def clean_due(self) -> date:
        # A day's grace, for a form left open over midnight.
        if self.cleaned_data["due"] < timezone.localdate() - timedelta(days=1):
            raise forms.ValidationError("This date is in the past.")
        return self.cleaned_data["due"]


class AcknowledgementForm(ActionForm):
    """Says what was done, and may add a follow-up action."""

    seen_version = SeenVersionField()
    what_was_done = forms.CharField(widget=forms.Textarea(attrs={"rows": 3}), max_length=4000)
    field_order = ["what_was_done"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["description"].required = False
        self.fields["description"].label = "Follow-up action"

    @property
    def follow_up(self) -> Action | None:
        return self.instance if self.cleaned_data["description"] else None
