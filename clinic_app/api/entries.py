"""Visits and diagnoses."""

from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from clinic_app.api.fields import RECORD_FIELDS, Id, RecordEdit, RecordInput
from clinic_app.api.listing import DayFilter, IdFilter, RecordFilters
from clinic_app.api.records import RecordResource, apply
from clinic_app.records import services
from clinic_app.records.models import Diagnosis, Visit
from clinic_app.records.validation import check_entry

VISIT = ["kind", "start", "end", "service", "attended", "cgi_s", "gaf"]
DIAGNOSIS = ["visit", "date", "system", "code", "description", "rank"]


class NewEntry(RecordInput):
    patient = Id(source="patient_id")


class InVisit(serializers.Serializer):
    visit = Id(source="visit_id", required=False, allow_null=True, help_text="A visit of the same patient.")


class EntryFilters(RecordFilters):
    patient = IdFilter()
    since = DayFilter("date", "gte")
    until = DayFilter("date", "lte")


class Entries(RecordResource):
    """An entry's patient is given once. One on the wrong patient is marked as an error and entered anew."""

    new_serializer: type[NewEntry]
    edit_serializer: type[RecordEdit]

    def create(self, request: Request) -> Response:
        entry = self.queryset.model(**self.body(self.new_serializer))
        entry.patient = self.patient_in_scope(entry.patient_id)
        check_entry(entry)
        services.save_entry(actor=self.actor, entry=entry, seen_version=entry.version, fields=[])
        return self.show(entry.pk, status=201)

    def partial_update(self, request: Request, pk: int) -> Response:
        entry, values = self.get_object(), self.body(self.edit_serializer)
        version = values.pop("version")
        fields = apply(entry, values)
        check_entry(entry, fields)
        services.save_entry(actor=self.actor, entry=entry, seen_version=version, fields=fields)
        return self.show(pk)


class VisitSerializer(serializers.ModelSerializer):
    class Meta:
        model = Visit
        fields = ["id", "patient", *VISIT, *RECORD_FIELDS]


class NewVisit(NewEntry):
    class Meta:
        model = Visit
        fields = ["patient", *VISIT]


class VisitEdit(RecordEdit):
    class Meta:
        model = Visit
        fields = ["version", *VISIT]


class VisitFilters(EntryFilters):
    since = DayFilter("start", "gte")
    until = DayFilter("start", "lte")
    kind = filters.ChoiceFilter(choices=Visit.Kind.choices)


@extend_schema_view(create=extend_schema(request=NewVisit), partial_update=extend_schema(request=VisitEdit))
class Visits(Entries):
    """Contacts and admissions. `gaf` and `cgi_s` are clinicians' ratings."""

    queryset = Visit.objects.all()
    serializer_class, new_serializer, edit_serializer = VisitSerializer, NewVisit, VisitEdit
    filterset_class = VisitFilters


class DiagnosisSerializer(serializers.ModelSerializer):
    system = serializers.CharField(help_text="icd10, icd9, snomed, or what an imported source calls it.")
    label = serializers.CharField(source="__str__")

    class Meta:
        model = Diagnosis
        fields = ["id", "patient", *DIAGNOSIS, "label", *RECORD_FIELDS]


class NewDiagnosis(InVisit, NewEntry):
    class Meta:
        model = Diagnosis
        fields = ["patient", *DIAGNOSIS]


class DiagnosisEdit(InVisit, RecordEdit):
    class Meta:
        model = Diagnosis
        fields = ["version", *DIAGNOSIS]


class DiagnosisFilters(EntryFilters):
    visit = IdFilter()
    system = filters.CharFilter(max_length=40)
    code = filters.CharFilter(lookup_expr="istartswith", max_length=40, help_text="F32 also finds F32.1.")


@extend_schema_view(
    create=extend_schema(request=NewDiagnosis), partial_update=extend_schema(request=DiagnosisEdit)
)
class Diagnoses(Entries):
    """Diagnoses that clinicians recorded, each in its own code system."""

    queryset = Diagnosis.objects.all()
    serializer_class, new_serializer, edit_serializer = DiagnosisSerializer, NewDiagnosis, DiagnosisEdit
    filterset_class = DiagnosisFilters
