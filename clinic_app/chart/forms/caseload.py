from typing import Any

from django import forms

from clinic_app.accounts.models import User
from clinic_app.chart.presenters.caseload import SORT_KEYS


class CaseloadForm(forms.Form):
    q = forms.CharField(label="Search", required=False, max_length=200)
    team = forms.TypedChoiceField(required=False, coerce=int, empty_value=None)
    show = forms.ChoiceField(
        required=False,
        choices=[
            ("", "Current patients"),
            ("mine", "Where I am keyworker"),
            ("left", "Discharged or died"),
            ("errors", "Entered in error"),
        ],
    )
    sort = forms.ChoiceField(
        required=False, choices=[(sign + key, key) for key in SORT_KEYS for sign in ("", "-")]
    )
    page = forms.IntegerField(required=False)

    def __init__(self, data: Any, actor: User) -> None:
        super().__init__(data)
        self.teams = list(actor.teams.all())
        self.fields["team"].choices = [("", "All my teams"), *((team.pk, team.name) for team in self.teams)]  # type: ignore[attr-defined]

    def criteria(self) -> dict[str, Any]:
        """A value that makes no sense, as from an old bookmark, counts as not given."""
        self.is_valid()
        return {"q": "", "team": None, "show": "", "sort": "", "page": None} | self.cleaned_data
