"""The bodies of the cohort API's requests and answers."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from clinic_app.api.fields import Id, Input, Versioned
from clinic_app.cohorts.code_sets import OFFERED
from clinic_app.cohorts.criteria import About, Source
from clinic_app.cohorts.forms import FIELDS, MAX_CRITERIA, MAX_TERMS, CriterionForm
from clinic_app.cohorts.models import MEASURES, Analysis, Cohort
from clinic_app.records.models import Patient
from ml_engine.codebook import SYNDROMES
from ml_engine.cohorts.suppression import SUPPRESSED

TAKEN = "\n".join(
    f"* `{about}` takes {', '.join(names) or 'nothing more'}" for about, names in FIELDS.items()
)


def terms(help_text: str) -> serializers.ListField:
    child = serializers.CharField(max_length=100)
    return serializers.ListField(child=child, max_length=MAX_TERMS, required=False, help_text=help_text)


class CriterionSerializer(Input):
    about = serializers.ChoiceField(About.values, help_text=TAKEN)
    exclude = serializers.BooleanField(required=False)
    ready_set = serializers.ChoiceField(list(OFFERED), required=False)
    codes = terms("ICD-10 or ICD-9 codes, each with those below it; or SNOMED CT codes.")
    primary_only = serializers.BooleanField(required=False)
    minimum = serializers.IntegerField(required=False)
    maximum = serializers.IntegerField(required=False)
    sex = serializers.ChoiceField(Patient.Sex.values, required=False)
    names = terms("Parts of medications' names.")
    factors = terms("Codes from the codebook. Any one is enough.")
    syndrome = serializers.ChoiceField(list(SYNDROMES), required=False)
    found = serializers.ChoiceField(Source.values, required=False, help_text="`written` unless given.")
    last_days = serializers.IntegerField(required=False)
    since = serializers.DateField(required=False)
    until = serializers.DateField(required=False)

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        form = CriterionForm(given["about"], self.context["synthetic"], given)
        if unused := given.keys() - {"about", *form.fields}:
            raise serializers.ValidationError(
                {name: [f"`{form.about}` does not take this."] for name in unused}
            )
        if not form.is_valid():
            causes = form.errors.items()
            raise serializers.ValidationError(
                {name.replace("__all__", "non_field_errors"): list(each) for name, each in causes}
            )
        return form.stored


class Criteria(Input):
    criteria = CriterionSerializer(many=True, max_length=MAX_CRITERIA, help_text="Applied in order.")


class NewCohort(Criteria):
    name = serializers.CharField(max_length=100)
    purpose = serializers.CharField(max_length=300, required=False, allow_blank=True)
    recruiting = serializers.BooleanField(
        required=False, help_text="Clinicians can see which of their patients match."
    )


class CohortEdit(Versioned, NewCohort):
    name = serializers.CharField(max_length=100, required=False)
    criteria = CriterionSerializer(many=True, max_length=MAX_CRITERIA, required=False)


class CohortSerializer(serializers.ModelSerializer):
    criteria = CriterionSerializer(many=True)
    owner = serializers.CharField(source="owner.username")

    class Meta:
        model = Cohort
        fields = ["id", "name", "purpose", "recruiting", "criteria", "owner", "version", "saved_at"]


class ResultTable(serializers.Serializer):
    name = serializers.CharField()
    title = serializers.CharField()
    method = serializers.CharField()
    columns = serializers.ListField(child=serializers.DictField(child=serializers.CharField()))
    rows = serializers.ListField(
        child=serializers.DictField(),
        help_text=f"`{SUPPRESSED}` stands for a number that is under 5 or would reveal one; null, for none.",
    )


@extend_schema_field({"oneOf": [{"type": "integer"}, {"type": "string", "enum": [SUPPRESSED]}]})
class Count(serializers.Field):
    pass


class CohortCount(serializers.Serializer):
    patients = Count()
    summary = serializers.CharField()
    caveats = serializers.ListField(child=serializers.CharField(), help_text="Why it may be too low.")
    attrition = ResultTable()


class NewAnalysis(Input):
    cohort = Id()
    kind = serializers.ChoiceField(Analysis.Kind.choices)
    measure = serializers.ChoiceField(
        list(MEASURES), required=False, help_text="For `admission`; suicidality unless given."
    )

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if "measure" in given and given["kind"] != Analysis.Kind.ADMISSION:
            raise serializers.ValidationError({"measure": ["Only `admission` takes this."]})
        return given


class AnalysisListed(serializers.ModelSerializer):
    class Meta:
        model = Analysis
        fields = ["id", "cohort", "kind", "measure", "state", "step", "percent_done", "requested_at"]


class AnalysisResult(AnalysisListed):
    criteria = CriterionSerializer(many=True)
    tables = ResultTable(many=True)

    class Meta(AnalysisListed.Meta):
        fields = [*AnalysisListed.Meta.fields, "criteria", "summary", "tables"]
