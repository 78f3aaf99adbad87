from collections.abc import Sequence
from typing import Any

from django.db.models import Prefetch, QuerySet, prefetch_related_objects
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from clinic_app.accounts.roles import Can
from clinic_app.annotation import sheets
from clinic_app.annotation.models import Item, Sheet
from clinic_app.annotation.scope import items_visible_to
from clinic_app.annotation.selectors import sheets_shown_to, waiting_for
from clinic_app.annotation.vocabulary import MAX_SPANS
from clinic_app.api.fields import Input
from clinic_app.api.labelling_signs import SpanSerializer
from clinic_app.api.listing import FlagFilter, IdFilter
from clinic_app.api.resources import Resource
from clinic_app.audit.models import Event


class SheetSerializer(serializers.ModelSerializer):
    labeller = serializers.CharField(source="labeller.username")
    spans = SpanSerializer(many=True)

    class Meta:
        model = Sheet
        fields = ["labeller", "spans", "rating", "stated_gaf", "version", "finished_at"]
        fields += ["is_adjudication", "is_final", "is_imported"]


class LabellingNoteSerializer(serializers.ModelSerializer):
    note = serializers.IntegerField(source="revision.note_id")
    text = serializers.CharField(source="revision.text")
    sheets = SheetSerializer(
        source="shown", many=True, help_text="A colleague's only once all have finished."
    )

    class Meta:
        model = Item
        fields = ["id", "project", "note", "state", "text", "sheets"]


class ScoreChange(Input):
    seen = serializers.IntegerField(
        allow_null=True, help_text="If it is otherwise by now, the answer is 409."
    )
    value = serializers.IntegerField(allow_null=True, min_value=1, max_value=100)


class SheetEdit(Input):
    add = SpanSerializer(many=True, max_length=MAX_SPANS, default=list)
    remove = SpanSerializer(many=True, max_length=MAX_SPANS, default=list)
    rating = ScoreChange(required=False)
    stated_gaf = ScoreChange(required=False)


class SeenSheet(Input):
    version = serializers.IntegerField(min_value=0, help_text="Of your sheet as you last saw it.")


class LabellingNoteFilters(filters.FilterSet):
    project = IdFilter()
    state = filters.ChoiceFilter(choices=Item.State.choices)
    waiting = FlagFilter(method="waits_for_caller", help_text="Assigned to you, and not finished.")

    def waits_for_caller(self, items: QuerySet[Item], name: str, value: bool) -> QuerySet[Item]:
        return (items.filter if value else items.exclude)(pk__in=waiting_for(self.request.user))


class LabellingNotes(Resource):
    """The notes in projects, with the labels that you may see."""

    ability = Can.LABEL
    queryset = Item.objects.none()
    serializer_class = LabellingNoteSerializer
    filterset_class = LabellingNoteFilters
    logs = Event.LABELLING_VIEWED

    def get_queryset(self) -> QuerySet[Item]:
        if getattr(self, "swagger_fake_view", False):
            return self.queryset
        return items_visible_to(self.actor).select_related("project", "revision__note")

    def patient_id_of(self, row: Item) -> int:
        return row.revision.note.patient_id

    def prepare(self, rows: Sequence[Any]) -> None:
        prefetch_related_objects(rows, Prefetch("sheets", sheets_shown_to(self.actor), to_attr="shown"))

    def retrieve(self, request: Request, pk: int) -> Response:
        """In a project that starts from suggestions, the first reading puts them on your sheet."""
        sheets.open_sheet(self.actor, self.get_object())
        return self.show(pk)

    @extend_schema(request=SheetEdit)
    def partial_update(self, request: Request, pk: int) -> Response:
        """Adds labels to your sheet and removes them. What it does not name stays."""
        given = self.body(SheetEdit)
        scores = {
            name: (given[name]["seen"], given[name]["value"]) for name in sheets.SCORES if name in given
        }
        edit = sheets.Edit(given["add"], given["remove"], scores)
        sheets.edit_sheet(actor=self.actor, item=self.get_object(), edit=edit)
        return self.show(pk)

    @extend_schema(request=SeenSheet)
    @action(methods=["post"], detail=True)
    def finish(self, request: Request, pk: int) -> Response:
        """Says that your sheet holds all that the note says."""
        sheets.finish_sheet(
            actor=self.actor, item=self.get_object(), seen_version=self.body(SeenSheet)["version"]
        )
        return self.show(pk)

    @extend_schema(request=None)
    @action(methods=["post"], detail=True)
    def reopen(self, request: Request, pk: int) -> Response:
        """Lets you change your sheet again, unless it has been compared with a colleague's."""
        sheets.reopen_sheet(actor=self.actor, item=self.get_object())
        return self.show(pk)

    @extend_schema(request=None)
    @action(methods=["post"], detail=True)
    def adjudicate(self, request: Request, pk: int) -> Response:
        """Gives you a new sheet with what the labellers agree on, to change and finish like any other."""
        sheets.begin_adjudication(actor=self.actor, item=self.get_object())
        return self.show(pk)
