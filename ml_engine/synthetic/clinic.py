"""Puts the parts together, one patient at a time."""

from collections.abc import Iterator
from datetime import date
from random import Random

from ml_engine.synthetic.author import Author
from ml_engine.synthetic.banks import TEAMS, bank, weighted
from ml_engine.synthetic.care import draw_periods, draw_spells
from ml_engine.synthetic.contacts import draw_contacts
from ml_engine.synthetic.course import draw_course
from ml_engine.synthetic.diagnoses import draw_diagnoses
from ml_engine.synthetic.people import draw_person
from ml_engine.synthetic.records import SyntheticPatient
from ml_engine.synthetic.visits import draw_visits

# Crises are dealt out, not drawn, so that every team has a few alerts and none has a flood.
PATIENTS_PER_CRISIS = 45
PATIENTS_PER_OPT_OUT = 47


def generate_patients(count: int, today: date, seed: int = 0) -> Iterator[SyntheticPatient]:
    """Yield patients with two years of care up to `today`. A larger count only adds to a smaller one."""
    for index in range(count):
        yield _patient(Random(f"{seed}:{index}"), index, today)


def _patient(rng: Random, index: int, today: date) -> SyntheticPatient:
    place, team_index = divmod(index, len(TEAMS))
    team = TEAMS[team_index]
    caseload = bank("conditions")["teams"][team]
    turn, offset = divmod(place, PATIENTS_PER_CRISIS)
    current_risk = caseload["crises"][turn % len(caseload["crises"])] if offset == 1 else ""
    name = caseload["crisis_condition"] if current_risk else weighted(rng, caseload["conditions"])
    condition = bank("conditions")["conditions"][name]

    person = draw_person(rng, condition, today)
    course = draw_course(rng, condition, today, current_risk)
    spells = draw_spells(rng, person, course)
    periods = draw_periods(rng, team, person, course, spells)
    author = Author(rng, person)
    visits = draw_visits(rng, author, course, periods, draw_contacts(rng, person, course, spells))
    return SyntheticPatient(
        number=f"SYN-{index + 1:06d}",
        given_name=person.given_name,
        family_name=person.family_name,
        birth_date=person.birth_date,
        sex=person.sex,
        ethnicity=person.ethnicity,
        death_date=course.end if course.died else None,
        research_opt_out=(index + 1) % PATIENTS_PER_OPT_OUT == 0,
        periods=tuple(periods),
        visits=tuple(visits),
        diagnoses=tuple(draw_diagnoses(rng, person, course, spells[0].start, visits)),
        medications=tuple(author.prescriptions(spells[0].start)),
    )
