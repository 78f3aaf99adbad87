"""Fetching the rows of each analysis, a few thousand patients at a time."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import date
from typing import Any

from django.db.models import Min, QuerySet

from clinic_app.analysis.models import Finding
from clinic_app.cohorts.code_sets import CONFLICTS, READY, SYNDROME_CODES, Coding
from clinic_app.cohorts.matching import admissions, ever_written, read_notes, with_any
from clinic_app.records.bulk import among
from clinic_app.records.models import Note, Patient, TeamPeriod, Visit
from ml_engine.codebook import SYNDROMES
from ml_engine.cohorts.rows import Contact, Frailty, Person, Reading
from ml_engine.cohorts.scores import Measure
from ml_engine.cohorts.timing import TIME_OF, readings_of
from ml_engine.cohorts.vectors import Vector, vector_of

PATIENTS_A_BATCH = 2000
NOTES_A_QUERY = 20_000
# Takes the share of the patients that has been fetched.
Progress = Callable[[float], None]
Day = tuple[int, date]  # A patient, and a date.
Notes = dict[tuple[int, int], Day]  # By a note's id and current revision.


def batches(patients: Iterable[int], progress: Progress) -> Iterator[list[int]]:
    ordered = sorted(patients)
    for start in range(0, len(ordered), PATIENTS_A_BATCH):
        progress(start / len(ordered))
        yield ordered[start : start + PATIENTS_A_BATCH]


def notes_of(patients: list[int]) -> QuerySet[Note, tuple[Any, ...]]:
    """Whether a note has been read is not asked here: if not, no finding is of its current revision."""
    notes = Note.objects.filter(among("patient", patients), in_error=False)
    return notes.values_list("pk", "revision_number", "patient", "date")


def vectors_of(notes: Notes, only: Collection[str] | None = None) -> dict[Day, Vector]:
    """The union over each day's notes. A day with no factor is left out."""
    codes, ids = defaultdict(list), [pk for pk, _ in notes]
    findings = Finding.objects.filter(rejected=False, **({"code__in": only} if only else {}))
    for start in range(0, len(ids), NOTES_A_QUERY):
        found = findings.filter(among("note", ids[start : start + NOTES_A_QUERY]))
        for note, revision, code in found.values_list("note", "revision_number", "code"):
            if day := notes.get((note, revision)):
                codes[day].append(code)
    return {day: vector for day in sorted(codes) if (vector := vector_of(codes[day]))}


def readings(patients: Collection[int], measure: Measure, progress: Progress) -> Iterator[Reading]:
    firsts = admissions().values_list("patient").annotate(Min("start"))
    admitted = {patient: day for patient, day in firsts if patient in patients}
    for batch in batches(admitted, progress):
        near = {
            (pk, revision): (patient, day)
            for pk, revision, patient, day in notes_of(batch)
            if (day - admitted[patient]).days in TIME_OF
        }
        scores: dict[int, dict[date, int]] = defaultdict(dict)
        for (patient, day), vector in vectors_of(near, measure.codes).items():
            if (score := measure.of(vector)) is not None:
                scores[patient][day] = score
        for patient, documented in scores.items():
            yield from readings_of(patient, admitted[patient], documented)


def single_diagnoses(patients: set[int], coding: Coding) -> dict[str, set[int]]:
    having = coding.patients_in({name: READY[name] for name in CONFLICTS})
    return {
        READY[name].label: (patients & having[name]).difference(
            conflicting, *(others for other, others in having.items() if other != name)
        )
        for name, conflicting in coding.patients_in(CONFLICTS).items()
    }


def ill_visits(diagnoses: dict[int, str], progress: Progress) -> Iterator[Contact]:
    """A note that names no visit counts for a visit of its date."""
    for batch in batches(diagnoses, progress):
        rated = Visit.objects.filter(among("patient", batch), cgi_s__gt=3, in_error=False)
        visits = {pk: (patient, day) for pk, patient, day in rated.values_list("pk", "patient", "start")}
        days, loose = set(visits.values()), by_day(notes_of(batch).filter(visit=None))
        notes = {note: day for note, day in loose.items() if day in days}
        tied = Note.objects.filter(among("visit", visits), in_error=False)
        for pk, revision, visit in tied.values_list("pk", "revision_number", "visit"):
            notes[pk, revision] = visits[visit]
        yield from contacts(notes, diagnoses)


def every_day(diagnoses: dict[int, str], progress: Progress) -> Iterator[Contact]:
    for batch in batches(diagnoses, progress):
        yield from contacts(by_day(notes_of(batch)), diagnoses)


def by_day(notes: Iterable[tuple[Any, ...]]) -> Notes:
    return {(pk, revision): (patient, day) for pk, revision, patient, day in notes}


def contacts(notes: Notes, diagnoses: dict[int, str]) -> Iterator[Contact]:
    for (patient, day), vector in vectors_of(notes).items():
        yield Contact(patient, day, diagnoses[patient], False, vector)


def frailties(
    patients: set[int], team_ids: list[int], coding: Coding, progress: Progress
) -> Iterator[Frailty]:
    coded, written = coding.patients_in(SYNDROME_CODES), defaultdict(set)
    for code, patient in ever_written(SYNDROMES).values_list("code", "patient").distinct():
        written[code].add(patient)
    periods = TeamPeriod.objects.filter(team__in=team_ids, responsible=True).order_by("start", "pk")
    teams = dict(periods.values_list("patient", "team__name"))
    read = with_any(read_notes()).only("birth_date", "death_date")
    for batch in batches(patients & teams.keys(), progress):
        for each in read.filter(among("pk", batch)):
            yield Frailty(
                each.pk, each.age, teams[each.pk], holding(written, each.pk), holding(coded, each.pk)
            )


def people(patients: set[int], coding: Coding, progress: Progress) -> Iterator[Person]:
    diagnosed = coding.patients_in({each.label: each for each in READY.values()})
    for batch in batches(patients, progress):
        found = Patient.objects.filter(among("pk", batch)).only(
            "birth_date", "death_date", "sex", "latest_note"
        )
        latest = read_notes().filter(
            among("pk", [each.latest_note_id for each in found if each.latest_note_id])
        )
        notes = by_day(latest.values_list("pk", "revision_number", "patient", "date"))
        days, vectors = dict(notes.values()), vectors_of(notes)
        for each in found:
            day = days.get(each.pk)
            vector = vectors.get((each.pk, day), ()) if day else None
            yield Person(each.pk, each.age, each.sex, holding(diagnosed, each.pk), day, vector)


def holding(sets: dict[str, set[int]], patient: int) -> list[str]:
    return [name for name, patients in sets.items() if patient in patients]
