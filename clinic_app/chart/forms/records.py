from typing import Any
from uuid import uuid4

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Q
from django.utils import timezone

from clinic_app.core.forms import BookableDateField, PastDateField, SeenVersionField, VersionedForm, offer
from clinic_app.records.models import Diagnosis, Note, Patient, Visit
from clinic_app.records.validation import IDENTIFIERS, check_entry, check_patient
from ml_engine.text import problem_with

VISITS_OFFERED = 100


class PatientForm(VersionedForm):
    class Meta:
        model = Patient
        fields = ["number", "family_name", "given_name", "birth_date", "sex", "ethnicity", "death_date"]
        fields += ["research_opt_out"]
        field_classes = {"birth_date": PastDateField, "death_date": PastDateField}
        help_texts = {"death_date": "Ends the patient's time with every team."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name in IDENTIFIERS:
            self.fields[name].required = not self.instance.pk or bool(getattr(self.instance, name))

    def check(self) -> None:
        check_patient(self.instance, self.edited)


class EntryForm(VersionedForm):
    """A dated entry in one patient's record. It can belong to a visit of that patient only."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "visit" in self.fields:
            visits = self.instance.patient.visits.order_by("-start", "-id")
            recent = visits.filter(in_error=False, start__lte=timezone.localdate()).values("pk")[
                :VISITS_OFFERED
            ]
            offer(
                self,
                "visit",
                visits.filter(Q(pk__in=recent) | Q(pk=self.instance.visit_id)),
                empty="No visit",
            )

    def check(self) -> None:
        check_entry(self.instance, self.edited if self.instance.pk else None)


class VisitForm(EntryForm):
    class Meta:
        model = Visit
        fields = ["kind", "start", "end", "service", "attended", "cgi_s", "gaf"]
        field_classes = {"start": BookableDateField, "end": PastDateField}
        help_texts = {
            "start": "A date ahead books the visit.",
            "end": "For an admission: leave empty while the patient is still in hospital.",
            "gaf": "1 to 100. Leave empty if not rated.",
        }

    def clean(self) -> None:
        super().clean()
        if (start := self.cleaned_data.get("start")) and start > timezone.localdate():
            self.cleaned_data["attended"] = None
            if self.cleaned_data.get("gaf") or self.cleaned_data.get("cgi_s"):
                raise ValidationError("A visit that has not happened yet cannot be rated.")


class DiagnosisForm(EntryForm):
    class Meta:
        model = Diagnosis
        fields = ["system", "code", "description", "rank", "date", "visit"]
        field_classes = {"date": PastDateField}
        help_texts = {
            "code": "Such as F32.1 or 296.22.",
            "description": "Common psychiatric codes are named for you if you leave this empty.",
        }


class NoteTextField(forms.Field):
    widget = forms.Textarea(attrs={"rows": 22, "autofocus": True, "spellcheck": "false"})

    def to_python(self, value: str | None) -> str:
        # A browser shows line feeds but submits CRLF.
        return (value or "").replace("\r\n", "\n")

    def validate(self, value: str) -> None:
        if problem := problem_with(value):
            raise ValidationError(problem)

    def has_changed(self, initial: str | None, data: str | None) -> bool:
        return self.to_python(initial) != self.to_python(data)


class NoteForm(EntryForm):
    text = NoteTextField(label="Note")
    submission = forms.UUIDField(widget=forms.HiddenInput, initial=uuid4, required=False)

    class Meta:
        model = Note
        fields = ["date", "visit", "author"]
        field_classes = {"date": PastDateField}


class ErrorForm(forms.Form):
    seen_version = SeenVersionField()
    reason = forms.CharField(max_length=300, help_text="Such as: written on the wrong patient.")
