from typing import Any

from django import forms

from clinic_app.accounts.models import Team, User
from clinic_app.accounts.roles import ROLES
from clinic_app.accounts.selectors import clinicians_in, teams_known_to
from clinic_app.console.services import open_work
from clinic_app.core.forms import VersionedForm, offer

ROLE_FIELDS = [f"is_{role}" for role in ROLES]


class UserForm(VersionedForm):
    class Meta:
        model = User
        fields = ["username", "name", *ROLE_FIELDS, "teams"]
        widgets = {"teams": forms.CheckboxSelectMultiple}
        help_texts = {
            "is_expert": "Reads charts, labels notes, and trains and chooses models.",
            "is_researcher": "Builds cohorts, and sees no names or notes.",
            "is_administrator": "Manages users, imports, models and the audit log; reads no charts.",
            "teams": "Clinicians, experts and researchers reach the patients of these teams only.",
        }

    def __init__(self, data: Any, actor: User, user: User) -> None:
        super().__init__(data, instance=user)
        offer(self, "teams", teams_known_to(actor), empty=None)

    def clean_username(self) -> str:
        return self.cleaned_data["username"].lower()

    def clean(self) -> None:
        super().clean()
        if not any(self.cleaned_data.get(name) for name in ROLE_FIELDS):
            raise forms.ValidationError("Choose at least one role.")


class TeamForm(VersionedForm):
    class Meta:
        model = Team
        fields = ["name", "duty_clinician"]

    def __init__(self, data: Any, team: Team) -> None:
        super().__init__(data, instance=team)
        if clinicians := clinicians_in([team.pk] if team.pk else []):
            offer(self, "duty_clinician", clinicians, empty=None)
            self.fields["duty_clinician"].required = True
        else:
            del self.fields["duty_clinician"]


class HandoverForm(forms.Form):
    """Asks, for each team in which the user has open work, who takes it over."""

    def __init__(self, data: Any, user: User, *, leaving: bool) -> None:
        super().__init__(data)
        self.work = open_work(user)
        self.unstaffed = []
        for work in self.work:
            if colleagues := clinicians_in([work.team.pk]).exclude(pk=user.pk):
                held = f"Patients: {work.caseload.count()}. Open actions: {work.actions.count()}."
                self.fields[f"team_{work.team.pk}"] = forms.ModelChoiceField(
                    colleagues,
                    label=f"Who takes over in {work.team}",
                    required=leaving,
                    empty_label="Choose a clinician" if leaving else "No change",
                    help_text=f"{held} They are the duty clinician." if work.is_duty else held,
                )
            elif leaving:
                self.unstaffed.append(work.team)

    @property
    def successors(self) -> dict[int, User | None]:
        chosen = {int(name.removeprefix("team_")): user for name, user in self.cleaned_data.items() if user}
        return chosen | dict.fromkeys(team.pk for team in self.unstaffed)
