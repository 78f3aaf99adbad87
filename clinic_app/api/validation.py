"""Figures on the frozen test set, and the findings behind them."""

from typing import Any

from django.db.models import QuerySet
from django_filters import rest_framework as filters
from rest_framework import serializers

from clinic_app.accounts.roles import Can
from clinic_app.api.listing import IdFilter
from clinic_app.api.registry import OfClinic
from clinic_app.api.resources import Listing, routes
from clinic_app.audit.models import Event
from clinic_app.validation.basis import basis_of
from clinic_app.validation.models import Instance, Measurement
from clinic_app.validation.selectors import name_of, visible_to


class MeasurementSerializer(serializers.ModelSerializer):
    name = serializers.SerializerMethodField()
    report = serializers.JSONField(
        help_text="By section and name: counts, and each metric as `[value, low, high]` or null."
    )

    class Meta:
        model = Measurement
        fields = ["id", "name", "system", "synthetic", "project", "report", "failed_cases", "made_at"]

    def get_name(self, measurement: Measurement) -> str:
        return name_of(measurement)


class Measurements(OfClinic):
    """How each reader and reference did on the present test set."""

    queryset = Measurement.objects.all()
    serializer_class = MeasurementSerializer

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return super().filter_queryset(queryset.filter(basis=basis_of(self.actor.synthetic).key))


class MeasuredFindingSerializer(serializers.ModelSerializer):
    patient = serializers.IntegerField(source="item.revision.note.patient_id")
    note = serializers.IntegerField(source="item.revision.note_id")
    revision_number = serializers.IntegerField(source="item.revision.number")

    class Meta:
        model = Instance
        fields = [
            "id",
            "measurement",
            "patient",
            "note",
            "revision_number",
            "code",
            "outcome",
            "start",
            "end",
        ]


class MeasuredFindingFilters(filters.FilterSet):
    measurement = IdFilter()
    code = filters.CharFilter()
    outcome = filters.ChoiceFilter(choices=Instance.Outcome.choices)


class MeasuredFindings(Listing):
    """Each finding that a measurement counted, right or wrong, for the patients whom you may see."""

    ability = Can.MANAGE_MODELS
    queryset = Instance.objects.all()
    serializer_class = MeasuredFindingSerializer
    filterset_class = MeasuredFindingFilters
    patient_path = "item__revision__note__patient"
    logs = Event.VALIDATION_VIEWED

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return super().filter_queryset(visible_to(self.actor, queryset).defer("item__revision__text"))

    def patient_id_of(self, row: Instance) -> int:
        return row.item.revision.note.patient_id


urlpatterns = [*routes("measurements", Measurements), *routes("measured-findings", MeasuredFindings)]
