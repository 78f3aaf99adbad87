from typing import Any

from django import forms

from clinic_app.accounts.models import User
from clinic_app.annotation.coverage import SIGN_CATEGORIES
from clinic_app.annotation.models import Project
from clinic_app.annotation.projects import MOST_NOTES, experts_known_to
from clinic_app.annotation.queue import JUDGED, MAX_ID
from clinic_app.annotation.scope import projects_known_to
from clinic_app.annotation.sheets import SCORES, Edit
from clinic_app.annotation.vocabulary import spans_in
from clinic_app.core.forms import offer

ORDER_NAMES = {
    "informative": "Most to learn from",
    "frequency": "Commonest",
    "uncertainty": "Least certain",
    "random": "At random",
    JUDGED: "Judged, latest first",
}


def id_field(*, required: bool = True) -> forms.IntegerField:
    return forms.IntegerField(min_value=0, max_value=MAX_ID, required=required, widget=forms.HiddenInput)


class QueueForm(forms.Form):
    category = forms.ChoiceField(
        choices=[("", "All categories"), *((name, name) for name in SIGN_CATEGORIES)], required=False
    )
    ordering = forms.ChoiceField(label="Order", choices=ORDER_NAMES.items())
    q = forms.CharField(
        label="Find signs",
        max_length=100,
        required=False,
        widget=forms.SearchInput({"autocomplete": "off", "placeholder": "A word or abbreviation"}),
    )
    after = id_field(required=False)


class VerdictForm(forms.Form):
    sign = id_field()
    labels = forms.Field(required=False, widget=forms.MultipleHiddenInput)
    replaces = id_field(required=False)


class UndoForm(forms.Form):
    sign = id_field()
    verdict = id_field()


class EditForm(forms.Form):
    add = forms.JSONField(required=False)
    remove = forms.JSONField(required=False)
    score = forms.ChoiceField(choices=SCORES.items(), required=False)
    seen = forms.IntegerField(required=False)
    value = forms.IntegerField(required=False)

    @property
    def edit(self) -> Edit:
        given = self.cleaned_data
        scores = {given["score"]: (given["seen"], given["value"])} if given["score"] else {}
        return Edit(spans_in(given["add"] or []), spans_in(given["remove"] or []), scores)


class FinishForm(forms.Form):
    version = id_field()


class TestSetForm(forms.ModelForm):
    size = forms.IntegerField(label="Number of notes", min_value=1, max_value=MOST_NOTES, initial=100)
    labellers = forms.ModelMultipleChoiceField(
        User.objects.none(),
        widget=forms.CheckboxSelectMultiple,
        help_text="The notes are shared out evenly, and come from patients whom all of you may see.",
    )

    class Meta:
        model = Project
        fields = ["name", "size", "labellers", "is_double"]
        labels = {"is_double": "Double labelling"}

    def __init__(self, *args: Any, actor: User, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        offer(self, "labellers", experts_known_to(actor), empty=None)
        self.initial["labellers"] = [actor]


class ProjectForm(TestSetForm):
    class Meta(TestSetForm.Meta):
        fields = [*TestSetForm.Meta.fields, "shows_suggestions"]
        labels = TestSetForm.Meta.labels | {"shows_suggestions": "Start from suggestions"}
        help_texts = {"shows_suggestions": "Quicker, but not blind, so not with double labelling."}

    def clean(self) -> None:
        if self.cleaned_data.get("is_double") and self.cleaned_data.get("shows_suggestions"):
            self.add_error("shows_suggestions", "Double labelling is blind, so it shows no suggestions.")


class HandOverForm(forms.Form):
    giver = forms.ModelChoiceField(User.objects.none(), label="From")
    taker = forms.ModelChoiceField(User.objects.none(), label="To")

    def __init__(self, *args: Any, actor: User, project: Project) -> None:
        super().__init__(*args)
        givers = User.objects.filter(pk__in=project.items.values("sheets__labeller"))
        offer(self, "giver", givers, empty=None)
        offer(self, "taker", experts_known_to(actor), empty=None)


class UploadForm(forms.Form):
    file = forms.FileField(label="JSON Lines file")
    project = forms.ModelChoiceField(Project.objects.none(), label="Into", required=False)

    def __init__(self, *args: Any, actor: User) -> None:
        super().__init__(*args)
        offer(
            self, "project", projects_known_to(actor).filter(frozen_at=None), empty="A new training project"
        )
