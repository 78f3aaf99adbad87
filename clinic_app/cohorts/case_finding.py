"""Named patients, for the clinicians who already look after them. Nobody who has died or left is listed."""

from collections import defaultdict

from django.db.models import Q, QuerySet
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.analysis.models import Finding
from clinic_app.cohorts.code_sets import SYNDROME_CODES, Coding
from clinic_app.cohorts.matching import ever_written, members
from clinic_app.cohorts.models import Cohort
from clinic_app.cohorts.selectors import population
from clinic_app.records.models import Patient
from clinic_app.records.selectors import periods_seen_by


def caseload(actor: User, team_id: int | None = None) -> QuerySet[Patient]:
    periods = periods_seen_by(actor).filter(Q(end=None) | Q(end__gt=timezone.localdate()))
    periods = periods.filter(team=team_id) if team_id else periods
    return Patient.objects.filter(pk__in=periods.values("patient"), death_date=None, in_error=False)


def candidates(actor: User, cohort: Cohort) -> list[int]:
    """The actor's own patients who are in the cohort as its owner counts it."""
    patients = caseload(actor) & population(cohort.owner.team_ids)
    return sorted(members(patients, cohort.rules, actor.synthetic))


def written_not_coded(actor: User, syndrome: str | None, team_id: int | None) -> dict[int, list[str]]:
    """Each patient's syndromes. This is care and not research, so an opt-out hides nobody."""
    patients = caseload(actor, team_id)
    sets = {syndrome: SYNDROME_CODES[syndrome]} if syndrome else SYNDROME_CODES
    coded, uncoded = Coding(actor.synthetic).patients_in(sets, patient__in=patients), defaultdict(list)
    written = ever_written(sets).filter(patient__in=patients).values_list("patient", "code").distinct()
    for patient, code in sorted(written):
        if patient not in coded[code]:
            uncoded[patient].append(code)
    return dict(uncoded)


def latest_mentions(uncoded: dict[int, list[str]]) -> dict[int, list[Finding]]:
    found = ever_written(SYNDROME_CODES).filter(patient__in=uncoded)
    rows = found.order_by("note__date", "pk").values_list("patient", "code", "pk")
    latest = {(patient, code): pk for patient, code, pk in rows if code in uncoded[patient]}
    by_patient: dict[int, list[Finding]] = {patient: [] for patient in uncoded}
    for finding in Finding.objects.filter(pk__in=latest.values()).select_related("note").order_by("code"):
        by_patient[finding.patient_id].append(finding)
    return by_patient
