from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from clinic_app.accounts.roles import Can
from clinic_app.analysis.models import Estimator
from clinic_app.api.guard import GuardedView
from clinic_app.api.listing import MAX_ID, check_parameters
from clinic_app.audit.models import Event
from clinic_app.functioning.declines import PERIODS, USUAL_PERIOD, Declines, Source, open_caseload

CHANCE = "Of a GAF of 50 or below. An estimate, not a rating."


class EstimateSerializer(serializers.Serializer):
    """A model's estimate. It never depends on a stated score."""

    severe_probability = serializers.FloatField(
        allow_null=True, help_text=f"{CHANCE} Null where the note says too little."
    )
    reaches_threshold = serializers.BooleanField(source="estimated_severe", allow_null=True)
    estimator = serializers.ChoiceField(Estimator.values)


class LevelSerializer(serializers.Serializer):
    date = serializers.DateField()
    source = serializers.ChoiceField([each.value for each in Source])
    gaf = serializers.IntegerField(allow_null=True, help_text="Null for an estimate.")
    severe_probability = serializers.FloatField(allow_null=True, help_text=CHANCE)
    note = serializers.IntegerField(allow_null=True)
    visit = serializers.IntegerField(allow_null=True)


class DeclineSerializer(serializers.Serializer):
    patient = serializers.IntegerField()
    before = LevelSerializer(allow_null=True, help_text="Null if there is none in the year before.")
    turned = LevelSerializer()
    latest = LevelSerializer()


class DeclinesSerializer(serializers.Serializer):
    since = serializers.DateField()
    results = DeclineSerializer(source="listed", many=True)
    unknown = serializers.ListField(
        child=serializers.IntegerField(), help_text="Patients with no score or estimate in the period."
    )


class DeclinesQuery(serializers.Serializer):
    team = serializers.IntegerField(required=False, min_value=1, max_value=MAX_ID)
    days = serializers.IntegerField(default=USUAL_PERIOD, min_value=1, max_value=max(PERIODS))


class NewlySevere(GuardedView):
    ability = Can.VIEW_CHART

    @extend_schema(parameters=[DeclinesQuery], responses=DeclinesSerializer)
    def get(self, request: Request) -> Response:
        """Current patients whose functioning turned severe in the period, and still is. The latest first."""
        query = DeclinesQuery(data=request.query_params)
        check_parameters(request, list(query.fields))
        query.is_valid(raise_exception=True)
        values = query.validated_data
        declines = Declines(open_caseload(self.actor, values.get("team")), values["days"])
        named = [*(each.patient for each in declines.listed), *declines.unknown]
        self.audit_reads(Event.PATIENT_LISTED, named, list="newly_severe")
        return Response(DeclinesSerializer(declines).data)


urlpatterns = [path("newly-severe", NewlySevere.as_view(), name="api_newly_severe")]
