from typing import Any

from django_filters import rest_framework as filters
from rest_framework import serializers

from clinic_app.api.listing import DayFilter, FlagFilter, IdFilter
from clinic_app.api.resources import Listing, routes
from clinic_app.audit.models import Event
from clinic_app.crisis.models import Score
from clinic_app.crisis.selectors import frozen_scores
from ml_engine.crisis.variants import VARIANTS


class ReasonSerializer(serializers.Serializer):
    text = serializers.CharField()
    raises = serializers.BooleanField(help_text="False for context, which did not raise the score.")
    visit = serializers.IntegerField(allow_null=True)
    note = serializers.IntegerField(allow_null=True)
    code = serializers.CharField(allow_null=True, help_text="The finding within the note.")

    def to_representation(self, reason: list[Any]) -> dict[str, Any]:
        return dict(zip(self.fields, reason, strict=True))


class CrisisScoreSerializer(serializers.ModelSerializer):
    team = serializers.IntegerField(source="crisis_list.team_id")
    date = serializers.DateField(source="crisis_list.date")
    superseded = serializers.BooleanField(source="crisis_list.superseded", help_text="Made again that week.")
    method = serializers.ChoiceField(list(VARIANTS), source="crisis_list.variant")
    model_version = serializers.CharField(source="crisis_list.model.name", allow_null=True)
    score = serializers.FloatField(source="value", allow_null=True, help_text="Null if not scored.")
    probability = serializers.FloatField(
        allow_null=True, help_text="Of a crisis beginning within 28 days. The baseline gives none."
    )
    listed = serializers.BooleanField(
        help_text="Among those ranked first on that date, whatever happened since."
    )
    reasons = ReasonSerializer(many=True)

    class Meta:
        model = Score
        fields = ["id", "patient", "crisis_list", "team", "date", "superseded", "method", "model_version"]
        fields += ["standing", "score", "probability", "rank", "listed", "reasons"]


class CrisisScoreFilters(filters.FilterSet):
    patient = IdFilter()
    crisis_list = IdFilter()
    team = IdFilter("crisis_list__team")
    listed = FlagFilter()
    since = DayFilter("crisis_list__date", "gte")
    until = DayFilter("crisis_list__date", "lte")


class CrisisScores(Listing):
    """Each patient's place in each frozen weekly list: an estimate, and not a clinician's assessment.

    `standing` says why someone was not scored. A listed patient may since have died or left.
    """

    queryset = frozen_scores().filter(patient__in_error=False)
    serializer_class = CrisisScoreSerializer
    filterset_class = CrisisScoreFilters
    logs = Event.CRISIS_LIST_VIEWED


urlpatterns = routes("crisis-scores", CrisisScores)
