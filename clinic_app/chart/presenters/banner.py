from functools import cached_property

from django.db.models import prefetch_related_objects

from clinic_app.alerts.models import Alert
from clinic_app.records.models import Diagnosis, Patient, TeamPeriod
from clinic_app.records.selectors import care_teams, main_diagnoses


class Banner:
    """What heads every patient page, beyond the name, number and birth date."""

    def __init__(self, patient: Patient) -> None:
        self.patient = patient

    @cached_property
    def care(self) -> list[TeamPeriod]:
        prefetch_related_objects([self.patient], care_teams())
        return self.patient.care

    @cached_property
    def diagnosis(self) -> Diagnosis | None:
        return main_diagnoses([self.patient.pk]).get(self.patient.pk)

    @cached_property
    def alert(self) -> Alert | None:
        return self.patient.alerts.filter(state=Alert.State.OPEN).first()
