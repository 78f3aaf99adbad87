from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from clinic_app.analysis.findings import corrections_by_note
from clinic_app.analysis.models import Finding
from clinic_app.analysis.selectors import IS_READ, Progress
from clinic_app.analysis.standing import standing_of
from clinic_app.api.entries import EntryFilters, InVisit, NewEntry
from clinic_app.api.fields import RECORD_FIELDS, NoteText, RecordEdit
from clinic_app.api.findings import FindingSerializer
from clinic_app.api.functioning import EstimateSerializer
from clinic_app.api.listing import FlagFilter, IdFilter
from clinic_app.api.records import RecordResource, apply
from clinic_app.audit.models import Event
from clinic_app.exports.outcomes import outcomes_of
from clinic_app.records import notes
from clinic_app.records.models import Note, Revision
from clinic_app.records.validation import check_entry
from ml_engine.codebook.suicidality import Status

DETAILS = ["visit", "date", "author"]


class SuicidalitySerializer(serializers.Serializer):
    """What the note documents, not a prediction. Level 0 is a denial only if `status` says so."""

    level = serializers.IntegerField(min_value=0, max_value=4)
    status = serializers.ChoiceField([each.value for each in Status])


class NoteSerializer(serializers.ModelSerializer):
    reading = serializers.ChoiceField(
        [each.value for each in Progress],
        source="outcome.progress",
        help_text="Unless it is `read`, all that would come from the text is null.",
    )
    model_version = serializers.CharField(source="outcome.model_version", allow_null=True)
    suicidality = SuicidalitySerializer(source="outcome.suicidality", allow_null=True)
    stated_gaf = serializers.IntegerField(source="outcome.stated_gaf", allow_null=True)
    functioning_estimate = EstimateSerializer(source="outcome.estimate", allow_null=True)

    class Meta:
        model = Note
        fields = ["id", "patient", *DETAILS, "revision_number", "reading", "model_version", "suicidality"]
        fields += ["stated_gaf", "functioning_estimate", *RECORD_FIELDS]


class WholeNoteSerializer(NoteSerializer):
    text = serializers.CharField()
    findings = FindingSerializer(
        source="outcome.findings", many=True, allow_null=True, help_text="With those that were rejected."
    )
    last_correction = serializers.IntegerField(help_text="To send with a correction; 0 if there is none.")
    corrections_for_review = serializers.ListField(
        child=serializers.IntegerField(), help_text="Corrections whose sentence has since been rewritten."
    )

    class Meta(NoteSerializer.Meta):
        fields = [
            *NoteSerializer.Meta.fields,
            "text",
            "findings",
            "last_correction",
            "corrections_for_review",
        ]


class RevisionSerializer(serializers.ModelSerializer):
    class Meta:
        model = Revision
        fields = ["note", "number", "saved_at", "text"]


class NewNote(InVisit, NewEntry):
    text = NoteText()
    submission = serializers.UUIDField(
        required=False, help_text="Any fresh UUID. The same note, sent again with it, is stored once."
    )

    class Meta:
        model = Note
        fields = ["patient", *DETAILS, "text", "submission"]


class NoteEdit(InVisit, RecordEdit):
    text = NoteText()

    class Meta:
        model = Note
        fields = ["version", *DETAILS, "text"]


class NoteFilters(EntryFilters):
    visit = IdFilter()
    read = FlagFilter(
        method="by_reading", help_text="False lists notes that are waiting, failed or unreadable."
    )

    def by_reading(self, listed: QuerySet[Note], _: str, read: bool) -> QuerySet[Note]:
        return listed.filter(IS_READ) if read else listed.exclude(IS_READ)


class Notes(RecordResource):
    """A list gives each note's headline values; one note comes with its text and findings."""

    queryset = Note.objects.all()
    filterset_class = NoteFilters

    @property
    def logs(self) -> Event:  # type: ignore[override]
        return Event.RECORD_VIEWED if self.action == "list" else Event.NOTE_VIEWED

    def get_serializer_class(self) -> type[NoteSerializer]:
        return NoteSerializer if self.action == "list" else WholeNoteSerializer

    def prepare(self, rows: Sequence[Note]) -> None:
        whole, by_id = self.action != "list", {row.pk: row for row in rows}
        findings = Finding.objects.select_related("correction").order_by("start", "code")
        for outcome in outcomes_of(Note.objects.filter(pk__in=by_id), findings if whole else findings.none()):
            # The row takes the outcome's own copy of the note, so that all it shows is of one revision.
            contents = contents_of(outcome.note) if whole else {}
            vars(by_id[outcome.note.pk]).update(vars(outcome.note), outcome=outcome, **contents)

    @extend_schema(request=NewNote)
    def create(self, request: Request) -> Response:
        """Stores a note and queues it for reading. Fetch it again until `reading` is no longer `waiting`."""
        values = self.body(NewNote)
        text = values.pop("text")
        note = Note(patient=self.patient_in_scope(values.pop("patient_id")), **values)
        check_entry(note)
        return self.show(notes.add_note(actor=self.actor, note=note, text=text).pk, status=201)

    @extend_schema(request=NoteEdit)
    def partial_update(self, request: Request, pk: int) -> Response:
        """Changes what is given. New text becomes the next revision, and is read again."""
        note, values = self.get_object(), self.body(NoteEdit)
        stored = note.current_revision().text
        version, text = values.pop("version"), values.pop("text", stored)
        fields = apply(note, values) + ["text"] * (text != stored)
        check_entry(note, fields)
        notes.edit_note(actor=self.actor, note=note, text=text, seen_version=version, fields=fields)
        return self.show(pk)

    @extend_schema(responses=RevisionSerializer)
    @action(detail=True, url_path="revisions/<int:number>")
    def revision(self, request: Request, pk: int, number: int) -> Response:
        """The text as it was. Revisions count from 1."""
        note = self.get_object()
        found = get_object_or_404(note.revisions, number=number)
        self.audit_reads(self.logs, [note.patient_id], note_id=pk, number=number)
        return Response(RevisionSerializer(found).data)


def contents_of(note: Note) -> dict[str, Any]:
    revision, corrections = note.current_revision(), corrections_by_note([note])[note.pk]
    return {
        "text": revision.text,
        "last_correction": corrections[-1].pk if corrections else 0,
        "corrections_for_review": [each.pk for each in standing_of(corrections, revision).for_review],
    }
