"""The diary: sparse reviews while a patient is well, and a burst of contacts around each episode."""

from collections.abc import Iterator
from datetime import date, timedelta
from random import Random
from typing import NamedTuple

from ml_engine.synthetic.care import Spell
from ml_engine.synthetic.course import Course, Episode
from ml_engine.synthetic.dates import days, working_day
from ml_engine.synthetic.people import Person

SEEN_NEAR_ADMISSION = 0.7


class Contact(NamedTuple):
    day: date
    purpose: str  # a key of data/contacts.toml's `purposes`


def draw_contacts(rng: Random, person: Person, course: Course, spells: list[Spell]) -> list[Contact]:
    # One purpose a day; each source below outranks those above it.
    diary = dict(_reviews(rng, person, course))
    if (fall := person.syndromes.get("falls")) and not course.episode_on(working_day(fall)):
        diary[working_day(fall)] = "fall"
    for episode in course.episodes:
        diary.update(_around(rng, episode))
    for spell in spells:
        diary[spell.start] = "assessment" if spell is spells[0] else "return"
        if spell.end and spell.end_reason == "discharge":
            diary[spell.end] = "closing"

    last_day = course.end - timedelta(days=1) if course.died else course.end
    return [
        Contact(day, purpose)
        for day, purpose in sorted(diary.items())
        if course.start <= day <= last_day and any(spell.covers(day) for spell in spells)
    ]


def _reviews(rng: Random, person: Person, course: Course) -> Iterator[Contact]:
    day = working_day(course.start + days(rng, 0, 45))
    while day <= course.end:
        if not course.episode_on(day):
            yield Contact(day, "review")
        day = working_day(day + days(rng, *person.condition["days_between_reviews"]))


def _around(rng: Random, episode: Episode) -> Iterator[Contact]:
    yield Contact(episode.noticed, "early")
    if episode.discharge:
        for days_before in (3, 1):
            if rng.random() < SEEN_NEAR_ADMISSION:
                yield Contact(episode.peak - timedelta(days_before), "worsening")
        yield Contact(episode.peak, "admission")
        if rng.random() < SEEN_NEAR_ADMISSION:
            yield Contact(episode.peak + timedelta(rng.choice((1, 3))), "ward")
        yield Contact(working_day(episode.peak + days(rng, 5, 10)), "ward")
        yield Contact(episode.discharge, "discharge")
        yield Contact(working_day(episode.discharge + days(rng, 1, 3)), "aftercare")
    else:
        out_of_hours = episode.peak.weekday() >= 5
        yield Contact(episode.peak, "crisis" if episode.risk or out_of_hours else "urgent")
        if episode.risk:
            yield Contact(working_day(episode.peak + days(rng, 2, 5)), "check")
    for least, most in ((12, 20), (40, 65)):
        yield Contact(working_day((episode.discharge or episode.peak) + days(rng, least, most)), "follow_up")
