from typing import Any

from django import forms
from django.utils.html import format_html

from clinic_app.accounts.models import Team, User
from clinic_app.core.forms import PastDateField, offer
from clinic_app.exports.formats import FORMATS
from clinic_app.exports.selection import Selection
from clinic_app.exports.tables import TABLES


class ExportForm(forms.Form):
    table = forms.ChoiceField(
        label="What to export",
        widget=forms.RadioSelect,
        choices=[
            (name, format_html('<b>{}</b> <span class="hint">{}</span>', table.title, table.description))
            for name, table in TABLES.items()
        ],
        initial=next(iter(TABLES)),
    )
    suffix = forms.ChoiceField(label="Format", choices=[(name, each.title) for name, each in FORMATS.items()])
    team = forms.ModelChoiceField(Team.objects.none(), required=False)
    since = PastDateField(label="First date", required=False)
    until = PastDateField(label="Last date", required=False)

    def __init__(self, data: Any, actor: User, patient_id: int | None = None) -> None:
        super().__init__(data)
        self.actor, self.patient_id = actor, patient_id
        if patient_id:
            del self.fields["team"]
        else:
            offer(self, "team", actor.teams.all(), empty="All my teams")

    @property
    def selection(self) -> Selection:
        chosen = self.cleaned_data
        team_id = chosen["team"].pk if chosen.get("team") else None
        return Selection(self.actor, team_id, self.patient_id, chosen["since"], chosen["until"])
