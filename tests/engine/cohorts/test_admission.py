from datetime import date, timedelta
from random import Random

import pytest

from ml_engine.cohorts import admission
from ml_engine.cohorts.report import TooFew
from ml_engine.cohorts.suppression import SUPPRESSED
from ml_engine.cohorts.timing import TIMES, readings_of

ADMITTED = date(2025, 6, 1)


def around(patients, score_on):
    """`score_on` takes the day's offset, and gives None for a day with nothing documented."""
    readings = []
    for patient in range(patients):
        scores = {ADMITTED + timedelta(day): score_on(day) for day in TIMES.values()}
        readings += readings_of(
            patient, ADMITTED, {day: each for day, each in scores.items() if each is not None}
        )
    return admission.analyse(readings, "Suicidality")


def noisy(seed, rise):
    chance = Random(seed)

    def score_on(day):
        if chance.random() < 0.3:
            return None
        return chance.randint(1, 4) if chance.random() < 0.15 + rise * (day == -1) else 0

    return around(150, score_on)


def test_a_planted_rise_is_found_and_none_is_found_in_noise():
    assert all("1 day before." in noisy(seed, rise=0.35).summary for seed in range(5))
    assert all(noisy(seed, rise=0).summary.startswith("No rise") for seed in range(5))


def test_a_rise_is_found_where_neither_time_varies():
    assert "1 day before." in around(12, lambda day: 3 * (day == -1)).summary


def test_holms_correction_by_hand():
    assert admission.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_the_nearest_documented_day_stands_for_a_time_and_admission_day_for_none():
    scores = {ADMITTED + timedelta(day): score for day, score in {-9: 1, -8: 2, -6: 3, 0: 4, 100: 4}.items()}
    assert [(each.time, each.score) for each in readings_of(1, ADMITTED, scores)] == [("1 week before", 2)]


def test_a_small_cohort_gets_words_and_no_p_value():
    report = around(7, lambda day: None if day == 3 else abs(day) % 4)
    means, tests = report.tables
    assert report.summary.startswith("Too few")
    assert {row[name] for row in tests.rows for name in ("t_p", "chi2_p")} == {None}
    assert set(next(row for row in means.rows if row["time"] == "3 days after").values()) == {
        "3 days after",
        SUPPRESSED,
    }
    with pytest.raises(TooFew):
        around(4, lambda day: 1)
