from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from clinic_app.accounts.roles import Can
from clinic_app.api import case_finding
from clinic_app.api import cohort_shapes as shapes
from clinic_app.api.exports import Download
from clinic_app.api.guard import GuardedView
from clinic_app.api.resources import routes
from clinic_app.cohorts import attrition, downloads, services
from clinic_app.cohorts.caveats import caveats
from clinic_app.cohorts.criteria import Criterion
from clinic_app.cohorts.models import Analysis, Cohort
from clinic_app.cohorts.selectors import analyses_of, cohorts_known_to, population
from clinic_app.cohorts.standing import checked, listed
from clinic_app.exports.formats import FORMATS

FILE: dict[str, Any] = {
    "parameters": [OpenApiParameter("suffix", str, "path", enum=list(FORMATS))],
    "responses": {(200, each.content_type): OpenApiTypes.BINARY for each in FORMATS.values()},
}


class Research(GuardedView, GenericViewSet):
    ability = Can.RESEARCH
    lookup_value_converter = "int"

    def body(self, kind: Any) -> dict[str, Any]:
        """The factors that a criterion may name depend on the clinic."""
        serializer = kind(data=self.request.data, context={"synthetic": self.actor.synthetic})
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data


class Cohorts(ListModelMixin, RetrieveModelMixin, Research):
    """Saved definitions. Every researcher can read and count them; only the owner can change one."""

    queryset = Cohort.objects.none()
    serializer_class = shapes.CohortSerializer

    def get_queryset(self) -> QuerySet[Cohort]:
        return self.queryset if getattr(self, "swagger_fake_view", False) else cohorts_known_to(self.actor)

    @extend_schema(request=shapes.NewCohort)
    def create(self, request: Request) -> Response:
        cohort = Cohort(**self.body(shapes.NewCohort))
        services.save_cohort(actor=self.actor, cohort=cohort)
        return Response(self.get_serializer(cohort).data, status=201)

    @extend_schema(request=shapes.CohortEdit)
    def partial_update(self, request: Request, pk: int) -> Response:
        cohort, values = self.get_object(), self.body(shapes.CohortEdit)
        version = values.pop("version")
        vars(cohort).update(values)
        services.save_cohort(actor=self.actor, cohort=cohort, seen_version=version)
        return Response(self.get_serializer(cohort).data)

    def destroy(self, request: Request, pk: int) -> Response:
        """Deletes it with your analyses of it."""
        services.delete_cohort(actor=self.actor, cohort=self.get_object())
        return Response(status=204)

    @extend_schema(request=shapes.Criteria, responses=shapes.CohortCount)
    @action(["post"], detail=False)
    def count(self, request: Request) -> Response:
        """Counts criteria among your teams' patients, without saving them."""
        return self.counted([Criterion(**each) for each in self.body(shapes.Criteria)["criteria"]])

    @extend_schema(responses=shapes.CohortCount)
    @action(["get"], detail=True)
    def attrition(self, request: Request, pk: int) -> Response:
        """Counts the cohort among your teams' patients."""
        return self.counted(self.get_object().rules)

    def counted(self, rules: list[Criterion]) -> Response:
        report = attrition.count(self.actor, rules)
        [table] = report.tables
        return Response(
            {
                "patients": table.rows[-1]["left"],
                "summary": report.summary,
                "caveats": list(caveats(population(self.actor.team_ids), rules, self.actor.synthetic)),
                "attrition": vars(table),
            }
        )


class Analyses(Research):
    """Your 50 latest analyses. Ask for one, then fetch it until its `state` is not `waiting` or `running`."""

    queryset = Analysis.objects.none()
    serializer_class = shapes.AnalysisResult

    def get_queryset(self) -> QuerySet[Analysis]:
        return self.queryset if getattr(self, "swagger_fake_view", False) else analyses_of(self.actor)

    @extend_schema(responses=shapes.AnalysisListed(many=True))
    def list(self, request: Request) -> Response:
        page = self.paginate_queryset(self.filter_queryset(self.get_queryset().defer("tables")))
        return self.get_paginated_response(shapes.AnalysisListed(listed(page), many=True).data)

    def retrieve(self, request: Request, pk: int) -> Response:
        return Response(self.get_serializer(checked(self.get_object())).data)

    @extend_schema(request=shapes.NewAnalysis, responses={202: shapes.AnalysisResult})
    def create(self, request: Request) -> Response:
        values = self.body(shapes.NewAnalysis)
        cohort = get_object_or_404(cohorts_known_to(self.actor), pk=values.pop("cohort"))
        analysis = services.request_analysis(actor=self.actor, cohort=cohort, **values)
        return Response(self.get_serializer(analysis).data, status=202)


class AnalysisFile(Download):
    ability = Can.RESEARCH

    def analysis(self, pk: int) -> Analysis:
        return checked(get_object_or_404(analyses_of(self.actor), pk=pk))


class AnalysisTable(AnalysisFile):
    @extend_schema(**FILE)
    def get(self, request: Request, pk: int, name: str, suffix: str) -> StreamingHttpResponse:
        """One of the result's tables. A suppressed cell is empty, and named in the last column."""
        return downloads.result_download(self.actor, self.analysis(pk), name, suffix)


class AnalysisRows(AnalysisFile):
    throttle_scope = "export"

    @extend_schema(**FILE)
    def get(self, request: Request, pk: int, suffix: str) -> StreamingHttpResponse:
        """The rows that were analysed, with pseudonyms and shifted dates. An administrator grants this."""
        return downloads.rows_download(self.actor, self.analysis(pk), suffix)


urlpatterns = [
    *case_finding.urlpatterns,
    *routes("cohorts", Cohorts),
    *routes("analyses", Analyses),
    path(
        "analyses/<int:pk>/tables/<slug:name>.<slug:suffix>",
        AnalysisTable.as_view(),
        name="api_analysis_table",
    ),
    path("analyses/<int:pk>/rows.<slug:suffix>", AnalysisRows.as_view(), name="api_analysis_rows"),
]
