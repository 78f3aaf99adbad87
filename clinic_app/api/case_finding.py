"""What the cohort analyses offer to clinicians, about their own patients."""

from itertools import islice
from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from clinic_app.accounts.roles import Can
from clinic_app.api.fields import Id, Input
from clinic_app.api.guard import GuardedView
from clinic_app.api.listing import check_parameters
from clinic_app.audit.models import Event
from clinic_app.cohorts import case_finding
from clinic_app.cohorts.course import Course
from clinic_app.cohorts.selectors import recruiting_from
from clinic_app.records.selectors import patients_visible_to
from ml_engine.codebook import SYNDROMES


class NumberedPages(PageNumberPagination):
    page_size = 100


class Candidate(serializers.Serializer):
    patient = serializers.IntegerField()


class Uncoded(Candidate):
    syndromes = serializers.ListField(child=serializers.CharField())


class UncodedFilters(Input):
    team = Id(required=False)
    syndrome = serializers.ChoiceField(list(SYNDROMES), required=False)
    after = Id(required=False, help_text="The last patient of the page before, as in `next`.")


class UncodedPage(serializers.Serializer):
    next = serializers.URLField(allow_null=True)
    results = Uncoded(many=True)


class SymptomPage(Input):
    page = Id(required=False, help_text="60 days a page, the latest first.")


class SymptomDay(serializers.Serializer):
    date = serializers.DateField()
    scores = serializers.DictField(
        child=serializers.IntegerField(allow_null=True), help_text="Null where not documented."
    )
    rdoc = serializers.DictField(
        child=serializers.IntegerField(), help_text="Abnormal findings in each domain that was examined."
    )
    resemblance = serializers.DictField(
        child=serializers.FloatField(),
        help_text="Not a diagnosis. Empty unless the site has switched it on and the day has symptoms.",
    )


class Symptoms(serializers.Serializer):
    pages = serializers.IntegerField(source="page.paginator.num_pages")
    model_version = serializers.CharField(source="version.name", allow_null=True)
    suggested_assessments = serializers.ListField(child=serializers.CharField())
    days = SymptomDay(many=True)


class ClinicalView(GuardedView, GenericAPIView):
    ability = Can.VIEW_CHART
    pagination_class = NumberedPages
    filter_backends = ()

    def parameters(self, kind: type[Input]) -> dict[str, Any]:
        serializer = kind(data=self.request.query_params)
        check_parameters(self.request, list(serializer.fields))
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data


class Candidates(ClinicalView):
    @extend_schema(responses=Candidate(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Your teams' current patients who are in a cohort that is recruiting."""
        check_parameters(request, ["page"])
        cohort = get_object_or_404(recruiting_from(self.actor), pk=pk)
        page = self.paginate_queryset(case_finding.candidates(self.actor, cohort))
        self.audit_reads(Event.PATIENT_LISTED, page)
        return self.get_paginated_response([{"patient": each} for each in page])


class UncodedSyndromes(ClinicalView):
    @extend_schema(parameters=[UncodedFilters], responses=UncodedPage)
    def get(self, request: Request) -> Response:
        """Your teams' current patients with a geriatric syndrome that is written but not coded."""
        given = self.parameters(UncodedFilters)
        found = case_finding.written_not_coded(
            self.actor, given.get("syndrome"), given.get("team"), given.get("after", 0)
        )
        page = dict(islice(found, NumberedPages.page_size))
        following = next(found, None) and replace_query_param(
            request.build_absolute_uri(), "after", max(page)
        )
        self.audit_reads(Event.PATIENT_LISTED, list(page))
        results = [{"patient": each, "syndromes": list(latest)} for each, latest in page.items()]
        return Response({"next": following, "results": results})


class PatientSymptoms(ClinicalView):
    @extend_schema(parameters=[SymptomPage], responses=Symptoms)
    def get(self, request: Request, pk: int) -> Response:
        """Counts of the symptoms that each day's notes document. They are not a clinician's ratings."""
        patient = get_object_or_404(patients_visible_to(self.actor), pk=pk)
        course = Course(patient, self.parameters(SymptomPage).get("page"))
        self.audit_reads(Event.CHART_VIEWED, [pk])
        return Response(Symptoms(course).data)


urlpatterns = [
    path("cohorts/<int:pk>/candidates", Candidates.as_view(), name="api_candidates"),
    path("uncoded-syndromes", UncodedSyndromes.as_view(), name="api_uncoded_syndromes"),
    path("patients/<int:pk>/symptoms", PatientSymptoms.as_view(), name="api_symptoms"),
]
