from typing import Any

from django.db import transaction
from django.db.models import F
from django.shortcuts import get_object_or_404
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from clinic_app.accounts.roles import Can
from clinic_app.analysis import corrections
from clinic_app.analysis.concepts import GAF, known_codes
from clinic_app.analysis.corrections import Concept, Place, Seen
from clinic_app.analysis.models import Correction, Verdict
from clinic_app.api.fields import Id, Input
from clinic_app.api.findings import CodeFilter
from clinic_app.api.listing import MAX_ID, IdFilter, SinceFilter
from clinic_app.api.resources import Resource
from clinic_app.audit.models import Event
from clinic_app.records.models import Note
from clinic_app.records.selectors import patients_visible_to
from ml_engine.codebook import SYNDROMES, Assertion
from ml_engine.text.acceptance import MAX_NOTE_BYTES


class CorrectionSerializer(serializers.ModelSerializer):
    patient = serializers.IntegerField(source="patient_id")
    note = serializers.IntegerField(source="note_id")
    revision_number = serializers.IntegerField()
    label = serializers.CharField(source="__str__")
    author = serializers.CharField(source="author.username")

    class Meta:
        model = Correction
        fields = ["id", "patient", "note", "revision_number", "verdict", "code", "label", "assertion"]
        fields += ["value", "start", "end", "author", "made_at"]


class SeenNote(Input):
    """Both numbers come from the note as you read it. If it has moved on since, the answer is 409."""

    revision_number = serializers.IntegerField(min_value=1, max_value=2**31 - 1)
    last_correction = serializers.IntegerField(min_value=0, max_value=MAX_ID)


class NewCorrection(SeenNote):
    note = Id()
    verdict = serializers.ChoiceField(
        Verdict.values,
        help_text="`added` marks a stretch of the text. The others judge a finding of the note.",
    )
    code = serializers.CharField(max_length=60, help_text="One of /codebook.")
    start = serializers.IntegerField(min_value=0, max_value=MAX_NOTE_BYTES)
    end = serializers.IntegerField(min_value=1, max_value=MAX_NOTE_BYTES)
    assertion = serializers.ChoiceField(
        [each.value for each in Assertion], required=False, help_text="Of an added syndrome."
    )
    value = serializers.IntegerField(min_value=1, max_value=100, required=False, help_text="Of an added GAF.")
    replaces = serializers.CharField(
        max_length=60, required=False, help_text="The code of the finding here that an added one replaces."
    )

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        added, code = values["verdict"] == Verdict.ADDED, values["code"]
        applies = {
            "assertion": added and code in SYNDROMES,
            "value": added and code == GAF,
            "replaces": added,
        }
        # Otherwise a factor sent as "negated" would be stored as present.
        if idle := [name for name in applies if name in values and not applies[name]]:
            raise serializers.ValidationError(
                dict.fromkeys(idle, "This does not apply to that verdict and code.")
            )
        return values


class CorrectionFilters(filters.FilterSet):
    patient = IdFilter("patient_id")
    note = IdFilter("note_id")
    code = CodeFilter()
    verdict = filters.ChoiceFilter(choices=Verdict.choices)
    made_since = SinceFilter("made_at")


class Corrections(Resource):
    """Verdicts on findings. They are never changed or removed: a later one about the same finding stands."""

    queryset = Correction.objects.select_related("author").annotate(
        patient_id=F("revision__note__patient"),
        note_id=F("revision__note"),
        revision_number=F("revision__number"),
    )
    serializer_class = CorrectionSerializer
    filterset_class = CorrectionFilters
    patient_path = "revision__note__patient"
    write_ability = Can.CORRECT_FINDINGS
    logs = Event.CHART_VIEWED

    @extend_schema(request=NewCorrection)
    def create(self, request: Request) -> Response:
        """Confirms, rejects, adds or replaces a finding, or undoes a correction. Alerts follow at once."""
        values = self.body(NewCorrection)
        known = known_codes(self.actor.synthetic)
        if unknown := [name for name in ("code", "replaces") if name in values and values[name] not in known]:
            raise serializers.ValidationError({name: ["This is not in the codebook."] for name in unknown})
        note = get_object_or_404(Note, pk=values["note"], patient__in=patients_visible_to(self.actor))
        start, end = values["start"], values["end"]
        concept = Concept(values["code"], values.get("assertion", Assertion.PRESENT), values.get("value"))
        about: dict[str, Any] = {"actor": self.actor, "note": note, "seen": seen_in(values)}
        # The service's lock on the patient lasts until the correction has been picked out.
        with transaction.atomic():
            if values["verdict"] != Verdict.ADDED:
                verdict = Verdict(values["verdict"])
                corrections.judge_finding(**about, place=Place(concept.code, start, end), verdict=verdict)
            elif replaced := values.get("replaces"):
                corrections.change_finding(**about, place=Place(replaced, start, end), concept=concept)
            else:
                corrections.add_finding(
                    **about, **selection(note, about["seen"], start, end), concept=concept
                )
            return self.show(Correction.objects.filter(revision__note=note).latest("pk").pk, status=201)

    @extend_schema(request=SeenNote, responses={204: None})
    @action(methods=["post"], detail=True)
    def dismiss(self, request: Request, pk: int) -> Response:
        """Closes the review of one of a note's `corrections_for_review`."""
        note, seen = self.get_object().revision.note, seen_in(self.body(SeenNote))
        corrections.dismiss_correction(actor=self.actor, note=note, seen=seen, correction_id=pk)
        return Response(status=204)


def seen_in(values: dict[str, Any]) -> Seen:
    return Seen(values["revision_number"], values["last_correction"])


def selection(note: Note, seen: Seen, start: int, end: int) -> dict[str, Any]:
    """The stretch as the words that a reader of the page would have selected."""
    text = get_object_or_404(note.revisions, number=seen.revision_number).text
    if not start < end <= len(text):
        raise serializers.ValidationError({"end": [f"It must be after `start`, and at most {len(text)}."]})
    words = text[start:end].lstrip()
    return {"words": words, "start": end - len(words)}
