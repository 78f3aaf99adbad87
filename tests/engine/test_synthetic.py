import re
from collections import Counter
from datetime import date, timedelta
from itertools import combinations, pairwise
from statistics import mean

import pytest

from ml_engine.synthetic import TEAMS, Note, SyntheticPatient, generate_patients
from ml_engine.synthetic.banks import bank

TODAY = date(2026, 3, 18)


@pytest.fixture(scope="module")
def clinic() -> list[SyntheticPatient]:
    return list(generate_patients(540, TODAY))


def notes_of(patient: SyntheticPatient) -> list[Note]:
    return [note for visit in patient.visits for note in visit.notes]


def says(note: Note, wordings: list[str]) -> bool:
    """Whether the note holds one of the wordings, however it was filled in, wrapped or abbreviated."""
    text = " ".join(note.text.replace(" w/ ", " with ").lower().split())
    fixed_parts = (re.split(r"{\w+}", wording.lower()) for wording in wordings)
    return any(all(part in text for part in parts) for parts in fixed_parts)


def test_a_seed_fixes_the_patients(clinic):
    assert list(generate_patients(20, TODAY)) == clinic[:20]
    assert list(generate_patients(20, TODAY, seed=1)) != clinic[:20]
    assert len({patient.number for patient in clinic}) == len(clinic)


def test_everything_happens_in_life_and_under_a_team(clinic):
    for patient in clinic:
        last_day = patient.death_date or TODAY
        events = [*notes_of(patient), *patient.diagnoses]
        days = [event.date for event in events] + [visit.end or visit.start for visit in patient.visits]
        assert all((period.end or period.start) <= last_day for period in patient.periods)
        for day in days:
            assert any(period.start <= day <= (period.end or last_day) for period in patient.periods)


def test_periods_include_every_kind_of_move_and_never_overlap_within_a_team(clinic):
    moves = Counter()
    for patient in clinic:
        for earlier, later in combinations(patient.periods, 2):
            assert earlier.team != later.team or earlier.end < later.start
        for earlier, later in pairwise(patient.periods):
            assert earlier.end_reason != "transfer" or earlier.end == later.start
            moves[earlier.end_reason or "shared"] += 1
    assert set(moves) == {"transfer", "discharge", "shared"}
    assert 2 <= sum(patient.death_date is not None for patient in clinic) <= 20
    assert mean(patient.periods[-1].end is None for patient in clinic) > 0.8


def test_patients_are_worse_on_admission_and_followed_up_soon_after(clinic):
    visits = [visit for patient in clinic for visit in patient.visits if visit.gaf]
    admitted = mean(visit.gaf for visit in visits if visit.kind == "inpatient")
    assert admitted + 20 < mean(visit.gaf for visit in visits if visit.kind == "outpatient")
    for patient in clinic:
        for stay, following in pairwise(patient.visits):
            if stay.kind == "inpatient":
                assert "discharge summary" in stay.notes[-1].text.lower()
                assert timedelta(0) < following.start - stay.end <= timedelta(days=7)


def test_notes_are_of_a_usual_number_and_length(clinic):
    notes = [note for patient in clinic for note in notes_of(patient)]
    assert 12 <= len(notes) / len(clinic) <= 14
    assert all(50 <= len(note.text.split()) <= 200 for note in notes)


def test_a_patient_keeps_their_pronouns(clinic):
    wrong = {"female": r"\b(he|him|his)\b", "male": r"\b(she|her)\b", "other": r"\b(he|him|his|she|her)\b"}
    for patient in clinic:
        assert not re.search(wrong[patient.sex], " ".join(note.text for note in notes_of(patient)).lower())


def test_every_geriatric_syndrome_is_documented(clinic):
    notes = [note for patient in clinic if patient.periods[-1].team == TEAMS[2] for note in notes_of(patient)]
    assert any("dementia" in note.text for note in notes)
    for code, syndrome in bank("syndromes").items():
        assert any(says(note, syndrome["present"]) for note in notes), code


@pytest.mark.parametrize("today", [TODAY, date(2027, 1, 3), date(2028, 2, 29)], ids=str)
def test_each_team_has_a_few_recent_disclosures(today):
    risk = bank("risk")
    disclosures = [
        each for kind in risk["current"].values() for register in kind.values() for each in register
    ]
    alerts = Counter(
        period.team
        for patient in generate_patients(540, today)
        if any(
            says(note, disclosures + risk["led_to_stay"])
            for note in notes_of(patient)
            if (today - note.date).days <= 14
        )
        for period in patient.periods
        if period.end is None
    )
    assert all(3 <= alerts[team] <= 6 for team in TEAMS), alerts
