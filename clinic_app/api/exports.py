from typing import Any

from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request

from clinic_app.accounts.roles import Can
from clinic_app.api.fields import Id, Input
from clinic_app.api.guard import GuardedView
from clinic_app.api.listing import check_parameters
from clinic_app.exports.downloads import fhir_download, table_download
from clinic_app.exports.fhir.bundle import CONTENT_TYPE as FHIR_JSON
from clinic_app.exports.formats import FORMATS
from clinic_app.exports.selection import Selection, exportable_by
from clinic_app.exports.tables import TABLES

TABLE_DESCRIPTIONS = "\n".join(f"* `{name}` - {table.description}" for name, table in TABLES.items())


class Narrowing(Input):
    team = Id(source="team_id", required=False)
    patient = Id(source="patient_id", required=False)
    since = serializers.DateField(required=False)
    until = serializers.DateField(required=False)


class Download(GuardedView):
    ability = Can.EXPORT

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """The URL settles the file's type, and errors are JSON whatever the caller accepts."""
        return super().perform_content_negotiation(request, force=True)


class TableExport(Download):
    throttle_scope = "export"

    @extend_schema(
        parameters=[
            OpenApiParameter("table", str, "path", enum=list(TABLES), description=TABLE_DESCRIPTIONS),
            OpenApiParameter("suffix", str, "path", enum=list(FORMATS)),
            Narrowing,
        ],
        responses={(200, each.content_type): OpenApiTypes.BINARY for each in FORMATS.values()},
    )
    def get(self, request: Request, table: str, suffix: str) -> StreamingHttpResponse:
        """Streams a table of your teams' patients. What comes from a note that was not read is empty."""
        if table not in TABLES or suffix not in FORMATS:
            raise NotFound(f"The tables are {', '.join(TABLES)}; the formats are {', '.join(FORMATS)}.")
        narrowing = Narrowing(data=request.query_params)
        check_parameters(request, list(narrowing.fields))
        narrowing.is_valid(raise_exception=True)
        selection = Selection(self.actor, **narrowing.validated_data)
        if selection.patient_id:
            get_object_or_404(exportable_by(self.actor), pk=selection.patient_id)
        return table_download(selection, table, suffix)


class FhirExport(Download):
    @extend_schema(responses={(200, FHIR_JSON): OpenApiTypes.OBJECT})
    def get(self, request: Request, pk: int) -> StreamingHttpResponse:
        """The patient's record and what was read from it, as a FHIR R4 bundle."""
        return fhir_download(self.actor, get_object_or_404(exportable_by(self.actor), pk=pk))
