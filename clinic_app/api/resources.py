"""Collections of rows that belong to patients: scoped, paged, filtered and audited."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import URLPattern
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.viewsets import GenericViewSet

from clinic_app.accounts.roles import Can
from clinic_app.api.guard import GuardedView
from clinic_app.audit.models import Event
from clinic_app.records.models import Patient
from clinic_app.records.selectors import patients_visible_to


class Listing(GuardedView, GenericViewSet):
    """Answers GET with a page of rows. A subclass gives `queryset` and `serializer_class`."""

    ability = Can.VIEW_CHART
    lookup_value_converter = "int"
    # The lookup from a row to its patient.
    patient_path = "patient"
    logs = Event.RECORD_VIEWED

    def get_queryset(self) -> QuerySet[Any]:
        if getattr(self, "swagger_fake_view", False):
            return self.queryset.none()
        return self.queryset.filter(**{f"{self.patient_path}__in": patients_visible_to(self.actor)})

    def patient_id_of(self, row: Any) -> int:
        return row.patient_id

    def prepare(self, rows: Sequence[Any]) -> None:
        """Adds to the rows whatever one query can fetch for them all."""

    def list(self, request: Request) -> Response:
        rows = self.paginate_queryset(self.filter_queryset(self.get_queryset()))
        self.prepare(rows)
        self.audit_list([self.patient_id_of(row) for row in rows])
        return self.get_paginated_response(self.get_serializer(rows, many=True).data)

    def audit_list(self, patient_ids: Sequence[int]) -> None:
        self.audit_reads(self.logs, patient_ids, listed=self.queryset.model._meta.model_name)


class Resource(Listing):
    """A listing whose rows can also be fetched by id."""

    def get_object(self) -> Any:
        """Filters are for lists: a row that they hide by default can still be fetched by its id."""
        return get_object_or_404(self.get_queryset(), pk=self.kwargs["pk"])

    def retrieve(self, request: Request, pk: int) -> Response:
        return self.show(pk)

    def show(self, pk: int, status: int = 200) -> Response:
        """Answers with the row as it is stored now."""
        row = get_object_or_404(self.get_queryset(), pk=pk)
        self.prepare([row])
        self.audit_reads(self.logs, [self.patient_id_of(row)], **{f"{row._meta.model_name}_id": pk})
        return Response(self.get_serializer(row).data, status=status)

    def patient_in_scope(self, patient_id: int) -> Patient:
        return get_object_or_404(patients_visible_to(self.actor), pk=patient_id)


def routes(prefix: str, resource: type[GenericViewSet]) -> list[URLPattern]:
    """`prefix`, `prefix/<id>` and any actions, named `api_<prefix>-list`, `api_<prefix>-detail` and so on."""
    router = SimpleRouter(trailing_slash=False, use_regex_path=False)
    router.register(prefix, resource, basename=f"api_{prefix.replace('/', '_')}")
    return router.urls
