"""A clinic whose ratings follow a sentence that the day-one estimate knows nothing of."""

from clinic_app.records.models import Note
from clinic_app.records.notes import add_notes
from ml_engine.functioning.examples import is_test_patient
from tests.builders import days_ago, make_patient, run_jobs

SIGNAL, NO_SIGNAL = (
    "She is unemployed and eats at the soup kitchen.",
    "She is unemployed and walks in the park.",
)
TRAINING = {
    "target": "sensitivity",
    "target_percent": 80,
    "coded_visits": 2,
    "antipsychotic_months": 3,
    "youngest_age": 18,
    "epochs": 4,
    "batch_size": 16,
    "learning_rate": 5e-5,
    "most_notes": 1000,
}


def text_of(is_severe):
    return f"Low mood. Denies SI. Insight is good. {SIGNAL if is_severe else NO_SIGNAL}"


def make_rated_clinic(team):
    patients = {True: [], False: []}
    while min(map(len, patients.values())) < 6:
        patient = make_patient(team)
        patients[is_test_patient(patient.pk)].append(patient)
    drafts = [
        (Note(patient=patient, date=days_ago(100 + day)), f"{text_of(day % 2)} GAF {40 if day % 2 else 65}.")
        for patient in patients[True][:6] + patients[False][:6]
        for day in range(8)
    ]
    add_notes(actor=None, drafts=drafts)
    run_jobs()
