"""Turns the diary into visits, with their ratings and notes."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random

from ml_engine.synthetic.author import Author
from ml_engine.synthetic.banks import bank, weighted
from ml_engine.synthetic.care import team_on
from ml_engine.synthetic.contacts import Contact
from ml_engine.synthetic.course import Course
from ml_engine.synthetic.records import Period, Visit
from ml_engine.synthetic.state import State, observe


def draw_visits(
    rng: Random, author: Author, course: Course, periods: list[Period], contacts: list[Contact]
) -> list[Visit]:
    visits: list[Visit] = []
    for day, purpose in contacts:
        state = observe(rng, author.person, course, day)
        for step in _steps(rng, purpose, state):
            visit = _hold(rng, author, state, step, team_on(day, periods))
            if bank("contacts")["purposes"][step].get("in_stay"):
                # A stay is one visit: it keeps its admission ratings and gathers the later notes.
                stay = visits.pop()
                visit = replace(
                    stay, notes=stay.notes + visit.notes, end=day if step == "discharge" else None
                )
            visits.append(visit)
    return visits


def _steps(rng: Random, purpose: str, state: State) -> Iterator[str]:
    if purpose == "admission" and (state.risk == "attempt" or rng.random() < 0.4):
        yield "emergency"
    yield purpose


def _hold(rng: Random, author: Author, state: State, step: str, team: str) -> Visit:
    contacts, condition = bank("contacts"), author.person.condition
    purpose = contacts["purposes"][step]
    setting = contacts["settings"][weighted(rng, purpose.get("settings") or condition["settings"])]
    kind, service = setting["kind"], setting["service"].format(team=team)

    # People drop out of contact as they become unwell, which is what makes a missed visit a warning.
    miss_rate = purpose.get("missable", 0) * condition["miss_rate"]
    if kind != "phone" and rng.random() < miss_rate:
        notes = (author.write_missed(state),) if rng.random() < 0.5 else ()
        return Visit(kind, state.day, None, service, False, None, None, notes)

    cgi_s = state.cgi_s if rng.random() < setting["rated"] else None
    gaf = state.gaf if rng.random() < setting["rated"] * 0.9 else None
    return Visit(
        kind, state.day, None, service, True, cgi_s, gaf, (author.write(state, purpose, setting, gaf),)
    )
