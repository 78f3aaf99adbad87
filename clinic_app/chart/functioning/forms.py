from dataclasses import fields
from typing import Any

from django import forms

from clinic_app.functioning.services import MOST_NOTES
from ml_engine.functioning.cohorts import Criteria
from ml_engine.functioning.examples import Options, Target
from ml_engine.functioning.pieces import READER

USUAL, PAPERS = Options(), Criteria()


class TrainingForm(forms.Form):
    target = forms.ChoiceField(
        label="Set the threshold for",
        choices=[(Target.SENSITIVITY, "A sensitivity"), (Target.REFERRAL_RATE, "A referral rate")],
        help_text="The share of severe notes that are flagged, or the share of all notes.",
    )
    target_percent = forms.IntegerField(label="Target, in per cent", min_value=1, max_value=99, initial=80)

    coded_visits = forms.IntegerField(
        label="Visits with the diagnosis",
        min_value=1,
        max_value=50,
        initial=PAPERS.coded_visits,
        help_text="Counted as days on which it was coded.",
    )
    antipsychotic_months = forms.IntegerField(
        label="Months on an antipsychotic",
        min_value=0,
        max_value=60,
        initial=PAPERS.antipsychotic_months,
        help_text="0 if prescriptions are not imported.",
    )
    youngest_age = forms.IntegerField(
        label="Youngest age at diagnosis", min_value=0, max_value=100, initial=PAPERS.youngest_age
    )
    cohorts_only = forms.BooleanField(label="Leave out patients who are in neither cohort", required=False)

    encoder = forms.RegexField(
        r"^[^\x00-\x1f]+\Z",
        max_length=300,
        required=False,
        strip=True,
        help_text="A Hugging Face name, which the server downloads, or a folder on the server. Empty shares"
        " the note reader's, which is much the fastest.",
    )
    fine_tune = forms.BooleanField(label="Fine-tune that encoder (slow without a GPU)", required=False)
    every_sentence = forms.BooleanField(
        label="With the reader's encoder, read even the sentences that have no finding", required=False
    )
    try_preprocessing = forms.BooleanField(
        label="Try removing numbers and stop words and grouping drug names; keep it if it helps",
        required=False,
    )
    epochs = forms.IntegerField(min_value=1, max_value=100, initial=USUAL.epochs)
    batch_size = forms.IntegerField(min_value=2, max_value=256, initial=USUAL.batch_size)
    learning_rate = forms.FloatField(
        min_value=1e-7,
        max_value=1e-2,
        initial=f"{USUAL.learning_rate:f}".rstrip("0"),
        help_text="A faster one is tried too.",
    )
    most_notes = forms.IntegerField(
        label="Most notes to use", min_value=100, max_value=50_000, initial=MOST_NOTES
    )

    GROUPS = {
        "Threshold": ["target", "target_percent"],
        "The bipolar and schizophrenia cohorts": [
            "coded_visits",
            "antipsychotic_months",
            "youngest_age",
            "cohorts_only",
        ],
        "What the model reads": ["encoder", "fine_tune", "every_sentence", "try_preprocessing"],
        "Learning": ["epochs", "batch_size", "learning_rate", "most_notes"],
    }
    template_name = "functioning/training_form.html"

    @property
    def groups(self) -> dict[str, list[forms.BoundField]]:
        return {title: [self[name] for name in names] for title, names in self.GROUPS.items()}

    @property
    def request(self) -> dict[str, Any]:
        values = dict(self.cleaned_data)
        criteria = Criteria(**{each.name: values.pop(each.name) for each in fields(Criteria)})
        selection = {name: values.pop(name) for name in ("most_notes", "cohorts_only")}
        share, encoder = values.pop("target_percent") / 100, values.pop("encoder") or READER
        return selection | {"options": Options(encoder, criteria=criteria, target_share=share, **values)}
