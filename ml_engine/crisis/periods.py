"""Training, validation and test periods, one after another with four weeks between."""

from dataclasses import dataclass

import numpy as np

from ml_engine.crisis.calendar import HORIZON, date_of
from ml_engine.crisis.weeks import Weeks

FEWEST_CRISES = {"training": 20, "validation": 8, "test": 5}
# Shares of the crises and not of the calendar, so that each period has some.
BEFORE_TEST, BEFORE_VALIDATION = 0.75, 0.7


class TooLittleData(ValueError):
    """The message explains it to a clinician."""


@dataclass(frozen=True)
class Periods:
    """Which of the weeks fall in each."""

    training: np.ndarray
    validation: np.ndarray
    test: np.ndarray
    test_from: int


def split(weeks: Weeks, test_from: int | None = None) -> Periods:
    """No week's four-week outcome reaches into the next period."""
    cutoff = weeks.rows.cutoff
    before_crises = cutoff[weeks.target]
    if not len(before_crises):
        raise TooLittleData(
            "There is nothing to learn from yet: the records hold no crisis that follows a week of care"
            " without one and lies at least four weeks before their end. Check what counts as a crisis here."
        )
    if test_from is None:
        test_from = int(np.quantile(before_crises, BEFORE_TEST))
    earlier = before_crises[before_crises + HORIZON < test_from]
    validation_from = int(np.quantile(earlier, BEFORE_VALIDATION)) if len(earlier) else test_from
    periods = Periods(
        training=cutoff + HORIZON < validation_from,
        validation=(cutoff >= validation_from) & (cutoff + HORIZON < test_from),
        test=cutoff >= test_from,
        test_from=test_from,
    )
    for name, fewest in FEWEST_CRISES.items():
        part = weeks[getattr(periods, name)]
        if part.crises < fewest or part.target.all():
            raise TooLittleData(
                f"Too little data to train and test a model: with testing from {date_of(test_from)}, the"
                f" {name} period has {part.crises} crises in {len(part.rows)} patient-weeks. It needs at"
                f" least {fewest}, and weeks without one. The records have {weeks.crises} crises in all."
            )
    return periods
