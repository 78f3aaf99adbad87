from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from clinic_app.accounts.roles import Can
from clinic_app.api.fields import Input, PastDate
from clinic_app.api.guard import GuardedView
from clinic_app.api.resources import routes
from clinic_app.exchange import services
from clinic_app.exchange.models import Import
from clinic_app.exchange.report import rejects_download, report_of
from clinic_app.exchange.selectors import imports_known_to, is_stalled
from ml_engine.files.dates import Order


class ImportSerializer(serializers.ModelSerializer):
    source = serializers.CharField(source="source.name")
    team = serializers.CharField(source="team_name")
    percent_done = serializers.IntegerField()
    stalled = serializers.SerializerMethodField(help_text="It stopped unfinished, and can be resumed.")
    questions = serializers.SerializerMethodField(help_text="Why nothing loads in the state `questions`.")
    report = serializers.SerializerMethodField(help_text="The counts, as `import_records` prints them.")

    class Meta:
        model = Import
        fields = ["id", "state", "percent_done", "stalled", "title", "source", "team", "started_at"]
        fields += ["error", "questions", "report", "kept"]

    def get_stalled(self, run: Import) -> bool:
        return is_stalled(run)

    def get_questions(self, run: Import) -> list[str]:
        return run.survey.get("questions", [])

    @extend_schema_field(OpenApiTypes.OBJECT)
    def get_report(self, run: Import) -> dict[str, Any]:
        return report_of(run)


class NewImport(Input):
    files = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True),
        allow_empty=False,
        help_text="Up to 100, and 4 GB.",
    )
    team = serializers.CharField(max_length=100, help_text="A name. The team is created if need be.")
    source = serializers.CharField(
        max_length=100, required=False, help_text="The system that the ids are of."
    )
    dry_run = serializers.BooleanField(default=False)
    any_team = serializers.BooleanField(
        default=False, help_text="The files may change other teams' patients."
    )
    one_off = serializers.BooleanField(
        default=False, help_text="A new source is not a feed, and is never late."
    )
    complete_to = PastDate(required=False, help_text="The last day that the extract covers.")
    date_order = serializers.ChoiceField([each.value for each in Order], required=False)


class Imports(GuardedView, mixins.ListModelMixin, mixins.RetrieveModelMixin, GenericViewSet):
    """Imports run in the background. Fetch one until its `state` is no longer a word ending in -ing."""

    ability = Can.IMPORT
    queryset = Import.objects.none()
    serializer_class = ImportSerializer
    parser_classes = [MultiPartParser]
    lookup_value_converter = "int"

    def get_queryset(self) -> QuerySet[Import]:
        return self.queryset if getattr(self, "swagger_fake_view", False) else imports_known_to(self.actor)

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=force or self.action == "rejects")

    def accepted(self, run: Import) -> Response:
        return Response(self.get_serializer(run).data, status=202)

    @extend_schema(request=NewImport, responses={202: ImportSerializer})
    def create(self, request: Request) -> Response:
        """Starts an import of tables, notes with a manifest, FHIR or OMOP. Files may be zipped or gzipped."""
        services.check_upload_size(request.headers.get("Content-Length", ""))
        given = self.body(NewImport)
        files, options = given.pop("files"), services.Options(**given)
        return self.accepted(services.import_uploads(actor=self.actor, options=options, files=files))

    def destroy(self, request: Request, pk: int) -> Response:
        """Discards an import that has stored nothing."""
        services.discard(run=self.get_object())
        return Response(status=204)

    @extend_schema(request=None, responses={202: ImportSerializer})
    @action(methods=["post"], detail=True)
    def confirm(self, request: Request, pk: int) -> Response:
        """Imports what a dry run has previewed."""
        services.confirm(actor=self.actor, run=(run := self.get_object()))
        return self.accepted(run)

    @extend_schema(request=None, responses={202: ImportSerializer})
    @action(methods=["post"], detail=True)
    def resume(self, request: Request, pk: int) -> Response:
        """Goes on with an import that is `stalled`."""
        services.resume(run=(run := self.get_object()))
        return self.accepted(run)

    @extend_schema(request=None, responses={202: ImportSerializer})
    @action(methods=["post"], detail=True)
    def undo(self, request: Request, pk: int) -> Response:
        """Strikes out what it added and puts back what it changed. `kept` counts what had changed since."""
        services.undo_import(actor=self.actor, run=(run := self.get_object()))
        return self.accepted(run)

    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.BINARY})
    @action(detail=True)
    def rejects(self, request: Request, pk: int) -> StreamingHttpResponse:
        """The rows that were not loaded, each with its file, line and cause."""
        return rejects_download(self.actor, self.get_object())


urlpatterns = routes("imports", Imports)
