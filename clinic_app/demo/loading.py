"""Storing synthetic patients. Their notes are queued for the real reader like any others."""

from collections.abc import Iterable
from dataclasses import asdict
from itertools import islice
from typing import Any

from django.db import transaction
from django.utils import timezone

from clinic_app.accounts.models import Team, User
from clinic_app.demo.labelling import prepare_labelling
from clinic_app.demo.staff import create_staff
from clinic_app.records.care import responsible_among
from clinic_app.records.models import Diagnosis, Medication, Note, Patient, TeamPeriod, Visit
from clinic_app.records.notes import add_notes
from clinic_app.screening.setup import set_demo_contacts
from ml_engine.synthetic import TEAMS, SyntheticPatient, generate_patients

DEMO_PATIENTS = 540
CHUNK = 600
PATIENT_FIELDS = ["number", "given_name", "family_name", "birth_date", "sex", "ethnicity", "death_date"]
PATIENT_FIELDS += ["research_opt_out"]
VISIT_FIELDS = ["kind", "start", "end", "service", "attended", "cgi_s", "gaf"]


def demo_is_loaded() -> bool:
    return Team.objects.filter(synthetic=True).exists()


@transaction.atomic
def load_demo(password: str, patients: int = DEMO_PATIENTS) -> None:
    teams = {name: Team.objects.create(name=name, synthetic=True) for name in TEAMS}
    keyworkers = create_staff(list(teams.values()), password)
    set_demo_contacts()
    invented = generate_patients(patients, timezone.localdate())
    while chunk := list(islice(invented, CHUNK)):
        store(chunk, teams, keyworkers)
    prepare_labelling()


def store(
    invented: list[SyntheticPatient], teams: dict[str, Team], keyworkers: dict[str, list[User]]
) -> None:
    patients = [Patient(synthetic=True, **values_of(each, PATIENT_FIELDS)) for each in invented]
    for patient in patients:
        patient.derive_search_key()
    Patient.objects.bulk_create(patients)

    periods, diagnoses, medications, visits = [], [], [], []
    for patient, source in zip(patients, invented, strict=True):
        # With no time of recording, each entry counts as known from its own date, as in an import.
        owned: dict[str, Any] = {"patient": patient, "recorded_at": None}
        periods += periods_of(patient, source, teams, keyworkers)
        diagnoses += [Diagnosis(**owned, **asdict(each)) for each in source.diagnoses]
        medications += [Medication(**owned, **asdict(each)) for each in source.medications]
        visits += [(Visit(**owned, **values_of(each, VISIT_FIELDS)), each.notes) for each in source.visits]
    TeamPeriod.objects.bulk_create(periods)
    Diagnosis.objects.bulk_create(diagnoses)
    Medication.objects.bulk_create(medications)
    Visit.objects.bulk_create(visit for visit, _ in visits)
    # Made only now, because a note takes its visit's id when it is made.
    drafts = [
        (
            Note(patient=visit.patient, recorded_at=None, visit=visit, date=note.date, author=note.author),
            note.text,
        )
        for visit, notes in visits
        for note in notes
    ]
    add_notes(actor=None, drafts=drafts)


def periods_of(
    patient: Patient, source: SyntheticPatient, teams: dict[str, Team], keyworkers: dict[str, list[User]]
) -> list[TeamPeriod]:
    periods = [
        TeamPeriod(
            patient=patient,
            team=teams[each.team],
            keyworker=keyworkers[each.team][patient.pk % len(keyworkers[each.team])],
            start=each.start,
            end=each.end,
            ending=each.end_reason,
            responsible=False,
        )
        for each in source.periods
    ]
    for period in responsible_among(periods):
        period.responsible = True
    return periods


def values_of(source: object, names: Iterable[str]) -> dict[str, object]:
    return {name: getattr(source, name) for name in names}
