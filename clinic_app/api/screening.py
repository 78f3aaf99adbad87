"""The psychosis questionnaire: results, and links for patients."""

from collections.abc import Sequence

from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from clinic_app.accounts.roles import Can
from clinic_app.api.fields import RECORD_FIELDS, Id, Input
from clinic_app.api.listing import IdFilter, RecordFilters
from clinic_app.api.resources import Resource, routes
from clinic_app.audit.models import Event
from clinic_app.screening import services
from clinic_app.screening.models import Questionnaire
from clinic_app.screening.results import Result
from clinic_app.screening.selectors import with_editions
from clinic_app.screening.views import link_to
from ml_engine.screener.interview import Verdict


class FormValidationSerializer(serializers.Serializer):
    auc = serializers.FloatField()
    low = serializers.FloatField()
    high = serializers.FloatField()


class StageSerializer(serializers.Serializer):
    verdict = serializers.ChoiceField([each.value for each in Verdict], source="finding.verdict")
    headline = serializers.CharField()
    explanation = serializers.CharField()
    probability = serializers.FloatField(
        source="finding.probability", allow_null=True, help_text="Only for an estimate. Never a diagnosis."
    )
    low = serializers.FloatField(source="finding.low", allow_null=True)
    high = serializers.FloatField(source="finding.high", allow_null=True)
    validation = FormValidationSerializer(allow_null=True)


class AnswerSerializer(serializers.Serializer):
    item = serializers.CharField(source="item.id")
    label = serializers.CharField(source="item.label")
    on_path = serializers.BooleanField(help_text="False if a changed answer left it off the path.")
    put_to_patient = serializers.BooleanField()
    reported = serializers.IntegerField(
        source="reported.value", allow_null=True, help_text="The patient's answer. Null is not zero."
    )
    put_to_clinician = serializers.BooleanField()
    rated = serializers.IntegerField(
        source="rated.value", allow_null=True, help_text="The clinician's rating. Null is not zero."
    )


class FormCardSerializer(serializers.Serializer):
    source = serializers.CharField()
    people = serializers.DictField(child=serializers.IntegerField())
    comparison = serializers.CharField()
    limits = serializers.ListField(child=serializers.CharField())


class QuestionnaireSerializer(serializers.ModelSerializer):
    expired = serializers.BooleanField(source="is_expired")
    started_by = serializers.CharField(source="started_by.username")
    rated_by = serializers.CharField(source="rated_by.username", allow_null=True)
    suicidal_thoughts = serializers.ChoiceField(
        ["disclosed", "denied", "not_answered"], source="shown.suicidal_thoughts"
    )
    stage1 = StageSerializer(source="shown.stage1", allow_null=True, help_text="Null until it is finished.")
    stage2 = StageSerializer(source="shown.stage2", allow_null=True)
    answers = AnswerSerializer(source="shown.entries", many=True)
    bank_version = serializers.CharField(source="bank.version")
    forms_version = serializers.CharField(source="forms.name", allow_null=True)
    validated_on = FormCardSerializer(source="shown.forms.card", allow_null=True)

    class Meta:
        model = Questionnaire
        fields = [
            *("id", "patient", "kind", "step", "started_at", "started_by", "expires_at", "expired"),
            *("reported_at", "finished_at", "rated_by", "suicidal_thoughts", "stage1", "stage2", "answers"),
            *("bank_version", "forms_version", "validated_on", *RECORD_FIELDS),
        ]


class NewLink(Input):
    patient = Id()
    days = serializers.IntegerField(min_value=1, max_value=services.MAX_LINK_DAYS, default=services.LINK_DAYS)


class IssuedLink(QuestionnaireSerializer):
    link = serializers.URLField(help_text="For the patient. It is given only this once.")

    class Meta(QuestionnaireSerializer.Meta):
        fields = [*QuestionnaireSerializer.Meta.fields, "link"]


class QuestionnaireFilters(RecordFilters):
    patient = IdFilter()
    kind = filters.ChoiceFilter(choices=Questionnaire.Kind.choices)
    step = filters.ChoiceFilter(choices=Questionnaire.Step.choices)


class Questionnaires(Resource):
    """Sessions of the psychosis questionnaire, with what the chart shows of each."""

    queryset = with_editions(Questionnaire.objects.all())
    serializer_class = QuestionnaireSerializer
    filterset_class = QuestionnaireFilters
    write_ability = Can.EDIT_RECORD
    logs = Event.QUESTIONNAIRE_VIEWED

    def prepare(self, rows: Sequence[Questionnaire]) -> None:
        for row in rows:
            row.shown = Result(row)  # type: ignore[attr-defined]

    @extend_schema(request=NewLink, responses={201: IssuedLink})
    def create(self, request: Request) -> Response:
        """Issues a link for the patient's own answers. It replaces any that they have not used."""
        values = self.body(NewLink)
        patient = self.patient_in_scope(values["patient"])
        questionnaire, secret = services.issue_link(actor=self.actor, patient=patient, days=values["days"])
        response = self.show(questionnaire.pk, status=201)
        response.data["link"] = link_to(request, secret)
        return response

    @extend_schema(request=None)
    @action(methods=["post"], detail=True)
    def revoke(self, request: Request, pk: int) -> Response:
        """Stops its link from working. Answers already given, and any alert, stay."""
        services.revoke(actor=self.actor, questionnaire=self.get_object())
        return self.show(pk)


urlpatterns = routes("questionnaires", Questionnaires)
