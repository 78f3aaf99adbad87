from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from clinic_app.accounts.models import Team, User
from clinic_app.accounts.roles import Can
from clinic_app.accounts.selectors import clinicians_in
from clinic_app.api.fields import RECORD_FIELDS, Id, Input, PastDate, RecordEdit, RecordInput
from clinic_app.api.guard import GuardedView
from clinic_app.api.listing import DayFilter, IdFilter, RecordFilters
from clinic_app.api.records import RecordResource, apply
from clinic_app.audit.models import Event
from clinic_app.core.searches import MAX_QUERY_LENGTH
from clinic_app.records import services
from clinic_app.records.models import Patient, TeamPeriod
from clinic_app.records.search import matching
from clinic_app.records.selectors import care_teams, patients_visible_to
from clinic_app.records.validation import check_patient

MOST_FOUND = 100
DETAILS = ["number", "family_name", "given_name", "birth_date", "sex", "ethnicity", "research_opt_out"]


class CareSerializer(serializers.ModelSerializer):
    team_name = serializers.CharField(source="team.name")
    keyworker = serializers.CharField(source="keyworker.username", allow_null=True)

    class Meta:
        model = TeamPeriod
        fields = ["team", "team_name", "keyworker", "start", "end"]


class PatientSerializer(serializers.ModelSerializer):
    care = CareSerializer(many=True, help_text="The teams that have the patient, or the last that did.")

    class Meta:
        model = Patient
        fields = ["id", *DETAILS, "death_date", "care", "synthetic", *RECORD_FIELDS]


class NewPatient(RecordInput):
    team = Id(required=False, help_text="One of your teams. Needed only if you have several.")
    start = PastDate(required=False, help_text="With the team from. Today unless given.")
    keyworker = serializers.CharField(required=False, max_length=100, help_text="A clinician's username.")

    class Meta:
        model = Patient
        fields = [*DETAILS, "team", "start", "keyworker"]
        extra_kwargs = {
            "family_name": {"required": True, "allow_blank": False},
            "birth_date": {"required": True, "allow_null": False},
        }


class PatientEdit(RecordEdit):
    class Meta:
        model = Patient
        fields = ["version", *DETAILS, "death_date"]


class PatientFilters(RecordFilters):
    number = filters.CharFilter(lookup_expr="iexact", max_length=64)
    birth_date = DayFilter()
    team = IdFilter(method="with_team")

    def with_team(self, patients: QuerySet[Patient], _: str, team_id: int) -> QuerySet[Patient]:
        periods = TeamPeriod.objects.filter(team=team_id, responsible=True)
        return patients.filter(pk__in=periods.values("patient"))


class PatientSearch(Input):
    words = serializers.CharField(
        max_length=MAX_QUERY_LENGTH, help_text="Name, record number, date of birth or diagnosis code."
    )


class FoundPatients(serializers.Serializer):
    count = serializers.IntegerField()
    results = PatientSerializer(many=True, help_text=f"The first {MOST_FOUND}, by name.")


class Patients(RecordResource):
    """The patients of your teams, with those whom one of your teams was the last to see."""

    queryset = Patient.objects.prefetch_related(care_teams())
    serializer_class = PatientSerializer
    filterset_class = PatientFilters
    patient_path = "pk"

    def patient_id_of(self, row: Patient) -> int:
        return row.pk

    def audit_list(self, patient_ids: Sequence[int]) -> None:
        self.audit_reads(Event.PATIENT_LISTED, patient_ids)

    @extend_schema(request=NewPatient)
    def create(self, request: Request) -> Response:
        """Registers a patient with one of your teams."""
        values = self.body(NewPatient)
        team = self.own_team(values.pop("team", None))
        period: dict[str, Any] = {
            "start": values.pop("start", timezone.localdate()),
            "keyworker": keyworker_in(team, values.pop("keyworker", None)),
        }
        patient = Patient(**values)
        services.register_patient(actor=self.actor, patient=patient, team=team, **period)
        return self.show(patient.pk, status=201)

    @extend_schema(request=PatientEdit)
    def partial_update(self, request: Request, pk: int) -> Response:
        """Changes the details that are given. A date of death ends the patient's time with every team."""
        patient, values = self.get_object(), self.body(PatientEdit)
        version = values.pop("version")
        fields = apply(patient, values)
        check_patient(patient, fields)
        services.edit_patient(actor=self.actor, patient=patient, seen_version=version, fields=fields)
        return self.show(pk)

    def own_team(self, team_id: int | None) -> Team:
        match [team for team in self.actor.teams.all() if team_id in (None, team.pk)]:
            case [only]:
                return only
        raise serializers.ValidationError({"team": ["Give the id of one of your teams; /me lists them."]})


class Search(GuardedView):
    ability = Can.VIEW_CHART

    @extend_schema(request=PatientSearch, responses=FoundPatients)
    def post(self, request: Request) -> Response:
        """Finds patients. It is a POST so that names stay out of URLs, and so out of proxies' logs."""
        patients = patients_visible_to(self.actor).filter(in_error=False)
        found = matching(patients, self.body(PatientSearch)["words"])
        first = list(found.prefetch_related(care_teams()).order_by("search_key", "pk")[:MOST_FOUND])
        self.audit_reads(Event.PATIENT_LISTED, [patient.pk for patient in first])
        return Response(FoundPatients({"count": found.count(), "results": first}).data)


def keyworker_in(team: Team, username: str | None) -> User | None:
    if username is None:
        return None
    if found := clinicians_in([team.pk]).filter(username=username.lower()).first():
        return found
    raise serializers.ValidationError({"keyworker": [f"{team} has no clinician with this username."]})
