"""The coded diagnoses, which as in real records say less than the notes do."""

from datetime import date, timedelta
from random import Random

from ml_engine.synthetic.banks import Table, bank
from ml_engine.synthetic.course import Course
from ml_engine.synthetic.people import Person
from ml_engine.synthetic.records import Diagnosis, Visit

LEGACY_AGE = timedelta(days=9 * 365)  # a record this old was opened in ICD-9


def draw_diagnoses(
    rng: Random, person: Person, course: Course, referred: date, visits: list[Visit]
) -> list[Diagnosis]:
    seen = [visit.start for visit in visits if visit.attended]
    diagnoses = []
    coded = referred
    if course.end - referred > LEGACY_AGE and seen:
        diagnoses.append(_coded(referred, person.diagnosis, "primary", "icd9"))
        coded = seen[0]
    diagnoses.append(_coded(coded, person.diagnosis, "primary"))
    diagnoses += [_coded(coded, entry, "secondary") for entry in person.comorbidities]

    for episode in course.episodes:
        entry = person.condition.get("admission_diagnoses", {}).get(episode.presentation)
        if entry and episode.discharge and episode.peak in seen:
            diagnoses.append(_coded(episode.peak, entry, "primary"))
    for code, onset in person.syndromes.items():
        day = next((day for day in seen if day >= onset), None)
        if day and rng.random() < 0.25:
            diagnoses.append(_coded(day, bank("syndromes")[code], "secondary"))
    return sorted(diagnoses, key=lambda diagnosis: diagnosis.date)


def _coded(day: date, entry: Table, rank: str, system: str = "icd10") -> Diagnosis:
    code, description = entry[system]
    return Diagnosis(day, code, system, rank, description)
