from django import forms

from clinic_app.core.forms import VersionedForm
from clinic_app.vocabulary.models import CategoryName, SiteFactor


class FactorForm(VersionedForm):
    class Meta:
        model = SiteFactor
        fields = ["label", "category", "kind", "definition"]
        widgets = {"definition": forms.Textarea({"rows": 4})}
        help_texts = {
            "category": "Your own factors raise no alerts and never change a note's suicidality level.",
            "definition": "What counts and what does not, with a few typical wordings. Name no patient.",
        }


class CategoryNameForm(forms.ModelForm):
    class Meta:
        model = CategoryName
        fields = ["name", "category"]
