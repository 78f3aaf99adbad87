"""When a patient was under the service, and with which team."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from random import Random

from ml_engine.synthetic.banks import OLDER_ADULTS
from ml_engine.synthetic.course import Course
from ml_engine.synthetic.dates import age_on, days, working_day
from ml_engine.synthetic.people import OLD_AGE, Person
from ml_engine.synthetic.records import Period


@dataclass(frozen=True)
class Spell:
    """Unbroken care from referral onward, whichever teams gave it."""

    start: date
    end: date | None = None
    end_reason: str = ""

    def covers(self, day: date) -> bool:
        return self.start <= day <= (self.end or date.max)


def draw_spells(rng: Random, person: Person, course: Course) -> list[Spell]:
    condition = person.condition
    adult_days = (course.start - person.birth_date).days - 18 * 366
    long_ago = course.start - days(rng, 30, min(adult_days, condition["longest_known"]))
    relapses = [episode.noticed for episode in course.episodes if episode.noticed <= course.end]
    is_new = relapses and rng.random() < 0.3
    spells = [Spell(relapses[0] if is_new else long_ago)]

    if course.died:
        return [replace(spells[0], end=course.end, end_reason="death")]
    if course.episodes and rng.random() < condition["discharge_rate"]:
        discharge = working_day(course.episodes[0].remission + days(rng, 30, 90))
        next_onset = course.episodes[1].onset if len(course.episodes) > 1 else course.end
        if discharge + timedelta(days=30) < next_onset:
            discharged = replace(spells[0], end=discharge, end_reason="discharge")
            return [discharged, *map(Spell, relapses[1:2])]
    return spells


def draw_periods(rng: Random, team: str, person: Person, course: Course, spells: list[Spell]) -> list[Period]:
    """`team` is always the last to hold the patient; another may have come before it or work beside it."""
    periods = [Period(team, spell.start, spell.end, spell.end_reason) for spell in spells]
    last = periods[-1]
    change = working_day(max(last.start, course.start) + days(rng, 90, 450))
    if last.end or change >= course.end or course.episode_on(change):
        return periods

    age = age_on(change, person.birth_date)
    if team != OLDER_ADULTS and age >= OLD_AGE:
        return [*periods, Period(OLDER_ADULTS, change)]
    earlier_team = person.condition.get("transfers_from")
    if earlier_team and age < OLD_AGE + 5 and rng.random() < person.condition["transfer_rate"]:
        return [*periods[:-1], Period(earlier_team, last.start, change, "transfer"), Period(team, change)]
    return periods


def team_on(day: date, periods: list[Period]) -> str:
    return next(each.team for each in reversed(periods) if each.start <= day <= (each.end or date.max))
