from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ViewSet

from clinic_app.accounts.roles import Can
from clinic_app.annotation import signs
from clinic_app.annotation.coverage import SIGN_CATEGORIES, coverage_of
from clinic_app.annotation.labels import Span
from clinic_app.annotation.models import ORDERINGS
from clinic_app.annotation.queue import JUDGED, MAX_ID, Asked, read_queue
from clinic_app.api.fields import Id, Input
from clinic_app.api.guard import GuardedView
from clinic_app.api.listing import check_parameters

SIGN_ID = OpenApiParameter("id", int, "path")


class SpanSerializer(Input):
    start = serializers.IntegerField(min_value=0)
    end = serializers.IntegerField(min_value=1)
    label = serializers.CharField(
        max_length=80, help_text="A factor's code, or a syndrome's as `falls:present`."
    )

    def to_representation(self, span: Any) -> dict[str, Any]:
        return Span(*span)._asdict()

    def validate(self, values: dict[str, Any]) -> Span:
        return Span(**values)


class StandingVerdict(serializers.Serializer):
    id = serializers.IntegerField()
    labels = serializers.ListField(child=serializers.CharField())
    author = serializers.CharField()


class SignSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    place = serializers.IntegerField(help_text="Give the last as `after`, for the next signs.")
    count = serializers.IntegerField(help_text="Occurrences in the sampled notes.")
    heading = serializers.CharField()
    before = serializers.CharField()
    text = serializers.CharField()
    after = serializers.CharField()
    suggestion = SpanSerializer(many=True)
    verdict = StandingVerdict(allow_null=True)


class WhichSigns(Input):
    ordering = serializers.ChoiceField([*ORDERINGS, JUDGED], required=False)
    category = serializers.ChoiceField(SIGN_CATEGORIES, required=False)
    after = serializers.IntegerField(min_value=0, max_value=MAX_ID, required=False)
    limit = serializers.IntegerField(min_value=1, max_value=200, required=False)


class NewVerdict(Input):
    labels = serializers.ListField(
        child=serializers.CharField(max_length=80), max_length=100, help_text="All that the sign says."
    )
    replaces = Id(required=False, help_text="The verdict that stands, if one does.")


class VerdictToUndo(Input):
    verdict = Id()


class Signs(GuardedView, ViewSet):
    ability = Can.LABEL
    lookup_value_converter = "int"

    @extend_schema(parameters=[WhichSigns], responses=SignSerializer(many=True))
    def list(self, request: Request) -> Response:
        """The next signs in the queue. The first call starts their gathering, so ask again in a moment."""
        which = WhichSigns(data=request.query_params)
        check_parameters(request, [*which.fields])
        which.is_valid(raise_exception=True)
        signs.keep_signs_fresh(self.actor.synthetic)
        return Response(SignSerializer(read_queue(self.actor, Asked(**which.validated_data)), many=True).data)

    @extend_schema(parameters=[SIGN_ID], request=NewVerdict, responses=StandingVerdict)
    @action(methods=["post"], detail=True)
    def verdict(self, request: Request, pk: int) -> Response:
        """Judges a sign, wherever it recurs under the same heading."""
        verdict = signs.judge_sign(actor=self.actor, sign_id=pk, **self.body(NewVerdict))
        return Response(StandingVerdict(verdict).data)

    @extend_schema(parameters=[SIGN_ID], request=VerdictToUndo, responses={204: None})
    @action(methods=["post"], detail=True)
    def undo(self, request: Request, pk: int) -> Response:
        """Withdraws a verdict of your own."""
        signs.undo_verdict(actor=self.actor, sign_id=pk, verdict_id=self.body(VerdictToUndo)["verdict"])
        return Response(status=204)


class CoverageSerializer(serializers.Serializer):
    category = serializers.CharField()
    distinct = serializers.IntegerField()
    distinct_validated = serializers.IntegerField()
    total = serializers.IntegerField()
    total_validated = serializers.IntegerField()


class SignCoverage(GuardedView):
    ability = Can.LABEL

    @extend_schema(responses=CoverageSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The signs of the sampled notes and how many have a verdict: all together, then by category."""
        return Response(CoverageSerializer(coverage_of(self.actor.synthetic), many=True).data)
