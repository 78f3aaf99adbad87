from typing import Any

from django.db.models import QuerySet
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from clinic_app.analysis.concepts import known_codes
from clinic_app.analysis.models import Finding, Verdict
from clinic_app.analysis.selectors import Progress, progress_of, upheld_findings
from clinic_app.api.listing import DayFilter, IdFilter
from clinic_app.api.resources import Listing
from clinic_app.audit.models import Event
from clinic_app.records.models import Note
from clinic_app.records.selectors import patients_visible_to
from ml_engine.codebook import Assertion, Kind


class FindingSerializer(serializers.ModelSerializer):
    """It has no id, as each correction or new reading rewrites it: `code`, `start` and `end` name it."""

    label = serializers.CharField(source="__str__")
    kind = serializers.ChoiceField([each.value for each in Kind])
    assertion = serializers.ChoiceField([each.value for each in Assertion], help_text="Of a syndrome.")
    evidence = serializers.SerializerMethodField()
    sentence = serializers.CharField(source="quote")
    verdict = serializers.ChoiceField(
        Verdict.values,
        source="correction.verdict",
        allow_null=True,
        help_text="Null until someone checks it.",
    )

    class Meta:
        model = Finding
        fields = ["code", "label", "kind", "assertion", "value", "start", "end"]
        fields += ["evidence", "sentence", "score", "verdict"]

    def get_evidence(self, finding: Finding) -> str:
        return finding.quote_parts[1]


class ListedFindingSerializer(FindingSerializer):
    date = serializers.DateField(source="note.date")

    class Meta(FindingSerializer.Meta):
        fields = ["patient", "note", "date", "revision_number", *FindingSerializer.Meta.fields]


@extend_schema_field(str)
class CodeFilter(filters.CharFilter):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(help_text="One of /codebook.", **kwargs)

    def filter(self, rows: QuerySet[Any], code: str) -> QuerySet[Any]:
        """An empty list would say that nothing was found."""
        if code and code not in known_codes(self.parent.request.user.synthetic):
            raise serializers.ValidationError({"code": ["This is not in the codebook."]})
        return super().filter(rows, code)


class FindingFilters(filters.FilterSet):
    patient = IdFilter()
    visit = IdFilter("note__visit")
    note = IdFilter(method="of_note", help_text="Refused if the note has not been read.")
    code = CodeFilter()
    assertion = filters.ChoiceFilter(choices=[(each.value, each.value) for each in Assertion])
    since = DayFilter("note__date", "gte")
    until = DayFilter("note__date", "lte")

    def of_note(self, findings: QuerySet[Finding], _: str, note_id: int) -> QuerySet[Finding]:
        """An empty list would say that nothing was found."""
        notes = Note.objects.filter(pk=note_id, patient__in=patients_visible_to(self.request.user))
        progress = progress_of(notes.filter(in_error=False).select_related("summary")).get(note_id)
        if progress != Progress.READ:
            problem = f"This note has not been read: {progress}." if progress else "You have no such note."
            raise serializers.ValidationError({"note": [problem]})
        return findings.filter(note=note_id)


class Findings(Listing):
    """What was found in the notes that have been read, corrected, and without what was rejected.

    `/notes?read=false` lists the notes that are missing from it.
    """

    queryset = upheld_findings().select_related("note", "correction")
    serializer_class = ListedFindingSerializer
    filterset_class = FindingFilters
    logs = Event.CHART_VIEWED
