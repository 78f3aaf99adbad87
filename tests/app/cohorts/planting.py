"""Clinics with known answers. Their notes go through the real reader."""

from datetime import date, timedelta
from itertools import count
from random import Random

from clinic_app.records.models import Diagnosis, Note, Patient, TeamPeriod, Visit
from clinic_app.records.notes import add_notes
from tests.builders import days_ago, run_jobs

DENIED, IDEATION = "Denies suicidal ideation.", "Reports suicidal ideation."
PICTURES = {
    "F32.1": ["Mood is depressed.", "Reports anhedonia.", "Feels hopeless.", "Reports low energy."],
    "F20.9": [
        "Reports auditory hallucinations.",
        "Has paranoid delusions.",
        "Affect is flat.",
        "Insight is poor.",
    ],
    "F30.1": [
        "Mood is elevated.",
        "Speech is pressured.",
        "Has flight of ideas.",
        "Has grandiose delusions.",
    ],
}
serial = count(1)


def people(team, how_many, **fields):
    fields = {"family_name": "Marker", "birth_date": date(1970, 5, 17), "synthetic": team.synthetic} | fields
    patients = Patient.objects.bulk_create(
        Patient(number=f"MRN{next(serial):05}", **fields) for _ in range(how_many)
    )
    TeamPeriod.objects.bulk_create(
        TeamPeriod(patient=each, team=team, start=days_ago(900)) for each in patients
    )
    return patients


def diagnose(patients, code, system="icd10", days=500, **fields):
    Diagnosis.objects.bulk_create(
        Diagnosis(patient=each, code=code, system=system, date=days_ago(days), **fields) for each in patients
    )


def write(notes):
    """Takes each note's patient, date and text."""
    add_notes(actor=None, drafts=[(Note(patient=patient, date=day), text) for patient, day, text in notes])
    run_jobs()


def admitted(team, how_many=30, rise=0.7):
    """Ideation is noted in one note in six, and `rise` more often on the day before admission."""
    chance, patients, notes = Random(0), people(team, how_many), []
    diagnose(patients, "296.22", "icd9")
    for place, patient in enumerate(patients):
        day = days_ago(200 + place)
        patient.visits.create(kind="inpatient", start=day, end=day + timedelta(9))
        for offset in (-180, -7, -1, 30):
            text = IDEATION if chance.random() < 1 / 6 + rise * (offset == -1) else DENIED
            is_silent = offset == 30 and place < 10
            notes.append((patient, day + timedelta(offset), "Slept well." if is_silent else text))
    write(notes)
    return patients


def three_diagnoses(team, each=25):
    chance, notes, groups = Random(0), [], {}
    anyones = [sentence for picture in PICTURES.values() for sentence in picture]
    for code, picture in PICTURES.items():
        groups[code] = people(team, each)
        diagnose(groups[code], code)
        for patient in groups[code]:
            Visit.objects.bulk_create(
                Visit(patient=patient, start=days_ago(n), cgi_s=s) for n, s in ((40, 4), (20, 3))
            )
            notes += [
                (patient, days_ago(n), " ".join([*chance.sample(picture, 3), chance.choice(anyones)]))
                for n in (40, 20)
            ]
    write(notes)
    # Some sources tie a note to its visit, and some give only its date.
    for patient in groups["F20.9"]:
        patient.notes.filter(date=days_ago(40)).update(visit=patient.visits.get(cgi_s=4), date=days_ago(39))
    return groups
