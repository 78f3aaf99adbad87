from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.generics import get_object_or_404
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from clinic_app.accounts.models import User
from clinic_app.accounts.roles import Can
from clinic_app.accounts.selectors import users_known_to
from clinic_app.annotation import projects
from clinic_app.annotation.agreement import agreements_in
from clinic_app.annotation.exporting import CONTENT_TYPE, exported_lines
from clinic_app.annotation.models import Project
from clinic_app.annotation.scope import projects_known_to
from clinic_app.annotation.selectors import progress_by_project
from clinic_app.api.fields import Id, Input
from clinic_app.api.guard import GuardedView
from clinic_app.api.listing import check_parameters
from clinic_app.core.errors import Refusal
from clinic_app.exchange.labels import import_labels
from clinic_app.exports.downloads import download


class LabellersShare(serializers.Serializer):
    labeller = serializers.CharField()
    assigned = serializers.IntegerField()
    finished = serializers.IntegerField()


class ProjectSerializer(serializers.ModelSerializer):
    notes = serializers.DictField(
        source="progress.states", child=serializers.IntegerField(), help_text="By state."
    )
    labellers = LabellersShare(source="progress.shares", many=True)

    class Meta:
        model = Project
        fields = ["id", "name", "purpose", "is_double", "shows_suggestions", "created_at", "frozen_at"]
        fields += ["notes", "labellers"]


class NewProject(Input):
    name = serializers.CharField(max_length=100)
    purpose = serializers.ChoiceField(Project.Purpose.values, default=Project.Purpose.TRAINING.value)
    size = serializers.IntegerField(min_value=1, max_value=projects.MOST_NOTES)
    labellers = serializers.ListField(child=serializers.CharField(), max_length=100, help_text="Usernames.")
    is_double = serializers.BooleanField(default=False)
    shows_suggestions = serializers.BooleanField(default=False)


class HandingOver(Input):
    giver = serializers.CharField(help_text="A username.")
    taker = serializers.CharField(help_text="A username.")


class WhichLabels(Input):
    originals = serializers.BooleanField(default=False, help_text="Each person's labels, not the settled.")


class AgreementTable(serializers.Serializer):
    kappa = serializers.FloatField(allow_null=True, help_text="Null where it is not computable.")
    positive_agreement = serializers.FloatField(allow_null=True)
    both = serializers.IntegerField()
    first_only = serializers.IntegerField()
    second_only = serializers.IntegerField()
    neither = serializers.IntegerField()


class AgreementSerializer(serializers.Serializer):
    first = serializers.CharField(source="first.username")
    second = serializers.CharField(source="second.username")
    notes = serializers.IntegerField()
    overall = AgreementTable()
    severe_functioning = AgreementTable()
    by_category = serializers.DictField(child=AgreementTable())
    by_label = serializers.DictField(child=AgreementTable())


def named(users: QuerySet[User], username: str) -> User:
    if user := users.filter(username=username.lower()).first():
        return user
    raise Refusal(f"There is no expert called {username[:100]}.")


class Projects(GuardedView, GenericViewSet):
    """Sets of notes to be labelled whole, for training or as a test set."""

    ability = Can.LABEL
    lookup_value_converter = "int"
    queryset = Project.objects.none()
    serializer_class = ProjectSerializer

    def get_object(self) -> Project:
        return get_object_or_404(projects_known_to(self.actor), pk=self.kwargs["pk"])

    def described(self, found: list[Any]) -> Any:
        progress = progress_by_project(found)
        for each in found:
            each.progress = progress[each.pk]
        return ProjectSerializer(found, many=True).data

    def list(self, request: Request) -> Response:
        page = self.paginate_queryset(self.filter_queryset(projects_known_to(self.actor)))
        return self.get_paginated_response(self.described(page))

    def retrieve(self, request: Request, pk: int) -> Response:
        return Response(self.described([self.get_object()])[0])

    @extend_schema(request=NewProject)
    def create(self, request: Request) -> Response:
        """Draws notes at random and shares them out."""
        given, experts = self.body(NewProject), projects.experts_known_to(self.actor)
        labellers = [*dict.fromkeys(named(experts, each) for each in given.pop("labellers"))]
        size = given.pop("size")
        drawn = projects.start_project(
            actor=self.actor, project=Project(**given), labellers=labellers, size=size
        )
        return Response(self.described([drawn])[0], status=201)

    def destroy(self, request: Request, pk: int) -> Response:
        """Discards a project in which nothing has been labelled."""
        projects.discard(actor=self.actor, project=self.get_object())
        return Response(status=204)

    @extend_schema(request=None)
    @action(methods=["post"], detail=True)
    def freeze(self, request: Request, pk: int) -> Response:
        """Makes the settled notes the clinic's test set, for good."""
        projects.freeze(actor=self.actor, project=self.get_object())
        return self.retrieve(request, pk)

    @extend_schema(request=HandingOver)
    @action(methods=["post"], detail=True, url_path="hand-over")
    def hand_over(self, request: Request, pk: int) -> Response:
        """Gives one labeller's unfinished notes to another."""
        given = self.body(HandingOver)
        giver = named(users_known_to(self.actor), given["giver"])
        taker = named(projects.experts_known_to(self.actor), given["taker"])
        projects.hand_over(actor=self.actor, project=self.get_object(), giver=giver, taker=taker)
        return self.retrieve(request, pk)

    @extend_schema(responses=AgreementSerializer(many=True))
    @action(detail=True, pagination_class=None, filter_backends=[])
    def agreement(self, request: Request, pk: int) -> Response:
        """For each pair of labellers. Empty, and so not computable, until two have finished the same note."""
        return Response(AgreementSerializer(agreements_in(self.actor, self.get_object()), many=True).data)

    @extend_schema(parameters=[WhichLabels], responses={(200, CONTENT_TYPE): OpenApiTypes.BINARY})
    @action(detail=True, url_path="labels.jsonl")
    def labels(self, request: Request, pk: int) -> StreamingHttpResponse:
        """The labels as JSON Lines, in the form that `analyze` writes."""
        which = WhichLabels(data=request.query_params)
        check_parameters(request, [*which.fields])
        which.is_valid(raise_exception=True)
        lines = exported_lines(self.actor, self.get_object(), **which.validated_data)
        return download(self.actor, f"labels-{pk}.jsonl", CONTENT_TYPE, map(str.encode, lines))

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """The file of labels is sent whatever type the caller accepts."""
        return super().perform_content_negotiation(request, force=True)


class LabelFile(Input):
    file = serializers.FileField(help_text="JSON Lines: up to 2,000 notes and 30 MB.")
    project = Id(required=False, help_text="By default, a new training project.")


class LabelsImported(serializers.Serializer):
    project = serializers.IntegerField(allow_null=True)
    imported = serializers.IntegerField()
    unchanged = serializers.IntegerField()


class LabelImport(GuardedView):
    ability = Can.LABEL
    parser_classes = [MultiPartParser]

    @extend_schema(request=LabelFile, responses=LabelsImported)
    def post(self, request: Request) -> Response:
        """Stores a file of labels as yours, whole or not at all. It replaces none that are here."""
        given = self.body(LabelFile)
        project = (
            get_object_or_404(projects_known_to(self.actor), pk=given["project"])
            if "project" in given
            else None
        )
        return Response(import_labels(actor=self.actor, file=given["file"], project=project))
