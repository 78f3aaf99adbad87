"""Models: their versions, activations and training runs."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from clinic_app.accounts.roles import Can
from clinic_app.api.guard import GuardedView
from clinic_app.api.listing import MAX_ID
from clinic_app.api.resources import routes
from clinic_app.registry import services
from clinic_app.registry.comparing import Comparison
from clinic_app.registry.models import Activation, Kind, ModelVersion, TrainingRun
from clinic_app.registry.runs import cancel_run, close_abandoned
from clinic_app.registry.selectors import versions
from clinic_app.validation import services as validation


class OfClinic(GuardedView, mixins.ListModelMixin, mixins.RetrieveModelMixin, GenericViewSet):
    """Rows of the caller's clinic, which hold nothing of any patient."""

    ability = Can.MANAGE_MODELS
    lookup_value_converter = "int"

    def get_queryset(self) -> QuerySet[Any]:
        if getattr(self, "swagger_fake_view", False):
            return self.queryset.none()
        return self.queryset.filter(synthetic=self.actor.synthetic)

    def answer(self, row: Any, status: int) -> Response:
        return Response(self.get_serializer(self.get_queryset().get(pk=row.pk)).data, status=status)


class KindFilters(filters.FilterSet):
    kind = filters.ChoiceFilter(choices=Kind.choices)


class ModelVersionSerializer(serializers.ModelSerializer):
    class Meta:
        model = ModelVersion
        fields = ["id", "kind", "name", "method", "sha256", "data", "figures", "card", "fault", "synthetic"]
        fields += ["created_by", "created_at"]


class MeasureSerializer(serializers.Serializer):
    value = serializers.FloatField(allow_null=True)
    detail = serializers.CharField()


class ComparedFigureSerializer(serializers.Serializer):
    name = serializers.CharField(source="label")
    candidate = MeasureSerializer(allow_null=True)
    in_use = MeasureSerializer(allow_null=True)
    change = serializers.FloatField(allow_null=True)


class ObjectionSerializer(serializers.Serializer):
    text = serializers.CharField()
    can_overrule = serializers.BooleanField(help_text="By giving a `reason` when activating.")


class ModelComparisonSerializer(serializers.Serializer):
    in_use = serializers.IntegerField(
        source="in_use.pk", allow_null=True, help_text="Null for the built-in one."
    )
    seen = serializers.IntegerField(help_text="The number of the activation that stands.")
    basis = serializers.CharField()
    figures = ComparedFigureSerializer(source="rows", many=True)
    objections = ObjectionSerializer(many=True)


class Models(OfClinic):
    """The versions of every kind that were trained or imported here."""

    queryset = ModelVersion.objects.filter(is_shipped=False)
    serializer_class = ModelVersionSerializer
    filterset_class = KindFilters

    @extend_schema(responses=ModelComparisonSerializer)
    @action(detail=True, filter_backends=[])
    def comparison(self, request: Request, pk: int) -> Response:
        """Its figures beside those of the model in use, and what stands against activating it."""
        return Response(ModelComparisonSerializer(Comparison(self.get_object())).data)


class ActivationSerializer(serializers.ModelSerializer):
    class Meta:
        model = Activation
        fields = [
            "id",
            "kind",
            "number",
            "version",
            "is_roll_back",
            "overruled",
            "reason",
            "made_by",
            "made_at",
        ]


class RollBackSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(Kind.choices)
    seen = serializers.IntegerField(
        required=False, min_value=0, help_text="Refused unless this is still the latest `number`; 0 for none."
    )


class NewActivationSerializer(RollBackSerializer):
    version = serializers.IntegerField(allow_null=True, min_value=1, max_value=MAX_ID)
    reason = serializers.CharField(required=False, max_length=300)


class Activations(OfClinic):
    """Each change of a model in use. A kind's highest `number` stands; a null version is the built-in."""

    queryset = Activation.objects.all()
    serializer_class = ActivationSerializer
    filterset_class = KindFilters

    @extend_schema(request=NewActivationSerializer)
    def create(self, request: Request) -> Response:
        """Activates a version. For a reader, old notes are then read again."""
        body = self.body(NewActivationSerializer)
        if body["version"]:
            body["version"] = get_object_or_404(
                versions(body["kind"], self.actor.synthetic), pk=body["version"]
            )
        return self.answer(services.activate(actor=self.actor, **body), 201)

    @extend_schema(request=RollBackSerializer, responses={201: ActivationSerializer})
    @action(detail=False, methods=["post"], url_path="roll-back")
    def roll_back(self, request: Request) -> Response:
        """Undoes the latest activation of a kind."""
        return self.answer(services.roll_back(actor=self.actor, **self.body(RollBackSerializer)), 201)


class TrainingRunSerializer(serializers.ModelSerializer):
    class Meta:
        model = TrainingRun
        fields = ["id", "kind", "title", "state", "step", "percent_done", "explanation", "version"]
        fields += ["requested_by", "requested_at", "finished_at"]


class NewTrainingRunSerializer(serializers.Serializer):
    task = serializers.ChoiceField([*validation.METHODS, "measure", "references"])
    version = serializers.IntegerField(
        required=False, min_value=1, max_value=MAX_ID, help_text="To `measure` beside the reader in use."
    )


class TrainingRuns(OfClinic):
    """Training and measuring in the background. Poll a run until it has a `finished_at`."""

    queryset = TrainingRun.objects.all()
    serializer_class = TrainingRunSerializer
    filterset_class = KindFilters

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        close_abandoned()
        return super().filter_queryset(queryset)

    @extend_schema(request=NewTrainingRunSerializer, responses={202: TrainingRunSerializer})
    def create(self, request: Request) -> Response:
        """Retrains the reader (`quick` or `full`), measures it, or trains and measures the references."""
        body, actor = self.body(NewTrainingRunSerializer), self.actor
        if body["task"] == "measure":
            readers = versions(Kind.READER, actor.synthetic)
            version = get_object_or_404(readers, pk=body["version"]) if "version" in body else None
            run = validation.request_measuring(actor=actor, synthetic=actor.synthetic, version=version)
        elif body["task"] == "references":
            run = validation.request_references(actor=actor)
        else:
            run = validation.request_retraining(actor=actor, method=body["task"])
        return self.answer(run, 202)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: int) -> Response:
        """It stops at its next step, and keeps no model."""
        cancel_run(actor=self.actor, run=(run := self.get_object()))
        return self.answer(run, 200)


urlpatterns = [
    *routes("models", Models),
    *routes("activations", Activations),
    *routes("training-runs", TrainingRuns),
]
