"""Which of a site's models a note belongs to."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta

from ml_engine.functioning.estimate import Cohort

DAYS_A_MONTH = 30
# Prescriptions this close together are one course.
LONGEST_GAP = timedelta(30)


@dataclass(frozen=True, slots=True)
class Criteria:
    coded_visits: int = 2
    antipsychotic_months: int = 3
    youngest_age: int = 18


@dataclass
class History:
    birth_date: date | None = None
    coded: dict[Cohort, set[date]] = field(default_factory=dict)  # The days that carry each diagnosis.
    antipsychotics: list[tuple[date, date | None]] = field(default_factory=list)

    def is_diagnosed(self, day: date) -> bool:
        return any(min(days) <= day for days in self.coded.values())

    def cohort_on(self, day: date, criteria: Criteria, known_by: date | None = None) -> Cohort:
        """By what was on record that day, or by `known_by`. In both cohorts, the later diagnosis decides."""
        known_by = known_by or day
        if longest_course(self.antipsychotics, known_by) < criteria.antipsychotic_months * DAYS_A_MONTH:
            return Cohort.GENERAL
        last_coded = {
            cohort: max(each for each in days if each <= day)
            for cohort, days in self.coded.items()
            if min(days) <= day
            and sum(each <= known_by for each in days) >= criteria.coded_visits
            and self.was_old_enough(min(days), criteria.youngest_age)
        }
        return max(sorted(last_coded, reverse=True), key=last_coded.__getitem__, default=Cohort.GENERAL)

    def was_old_enough(self, day: date, years: int) -> bool:
        if not (born := self.birth_date):
            return years == 0
        return (day.year - years, day.month, day.day) >= (born.year, born.month, born.day)


def longest_course(prescriptions: Iterable[tuple[date, date | None]], until: date) -> int:
    """In days. One with no end is still being taken."""
    longest, course = 0, None
    for start, end in sorted(
        (start, min(end or until, until)) for start, end in prescriptions if start <= until
    ):
        course = (
            (course[0], max(course[1], end)) if course and start - course[1] <= LONGEST_GAP else (start, end)
        )
        longest = max(longest, (course[1] - course[0]).days)
    return longest
