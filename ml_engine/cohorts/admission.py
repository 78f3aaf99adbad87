"""A score before and after the first admission, tested against 6 months before and 1 day before."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from ml_engine.cohorts.report import Cell, Heading, Report, Table, TooFew
from ml_engine.cohorts.rows import Reading
from ml_engine.cohorts.suppression import SMALLEST, SUPPRESSED
from ml_engine.cohorts.timing import DISTANCES, TIMES

BASELINE, EVE = "6 months before", "1 day before"
FEWEST_TO_TEST = 10
ALPHA = 0.05
MEANS = [
    Heading("time", "Time"),
    Heading("patients", "Patients", "count"),
    Heading("mean", "Mean", "decimal"),
    Heading("low", "95% interval from", "decimal"),
    Heading("high", "to", "decimal"),
]
TESTS = [
    Heading("against", "Against"),
    Heading("time", "Time"),
    Heading("t", "t", "decimal"),
    Heading("t_p", "p", "p"),
    Heading("t_p_corrected", "p, corrected", "p"),
    Heading("chi2", "Chi-squared", "decimal"),
    Heading("chi2_p", "p", "p"),
    Heading("chi2_p_corrected", "p, corrected", "p"),
    Heading("remark", "Remark"),
]


@dataclass
class Comparison:
    against: str
    time: str
    t: float | None = None
    t_p: float | None = None
    t_p_corrected: float | None = None
    chi2: float | None = None
    chi2_p: float | None = None
    chi2_p_corrected: float | None = None
    remark: str = ""

    @property
    def verdict_p(self) -> float | None:
        """Two groups that are each all alike have no t, yet can differ."""
        return self.chi2_p_corrected if self.t is None else self.t_p_corrected


def analyse(readings: Sequence[Reading], measure: str) -> Report:
    scores = {time: np.array([each.score for each in readings if each.time == time]) for time in TIMES}
    if max(map(len, scores.values())) < SMALLEST:
        raise TooFew(
            f"At no time around a first admission is {measure.lower()} documented for {SMALLEST} or more of"
            " these patients. Widen the cohort, and check that admissions and notes have been imported."
        )
    tests = [
        compare(scores, against, time) for against in (BASELINE, EVE) for time in TIMES if time != against
    ]
    for name in ("t_p", "chi2_p"):
        made = [each for each in tests if getattr(each, name) is not None]
        for each, corrected in zip(made, holm([getattr(each, name) for each in made]), strict=True):
            setattr(each, f"{name}_corrected", corrected)

    spans = "; ".join(
        f"{name} {first}\N{EN DASH}{last}" for name, (_, first, last) in DISTANCES.items() if last > 1
    )
    how_measured = (
        "Mean with its 95% t interval. Each patient gives their documented day nearest to each time (days"
        f" from admission: {spans}). A day on which it is not documented is left out, not counted as 0."
    )
    how_tested = (
        "Unpaired two-sided Student's t test of means, and Pearson's chi-squared test of distributions"
        " without continuity correction. Holm's correction is over all tests of each kind in this table."
        " The same patients appear at several times, which these tests ignore."
    )
    means = ([time, *mean_of(each)] for time, each in scores.items())
    tables = [
        Table.of("means", f"{measure} around the first admission", how_measured, MEANS, means),
        Table.of("tests", "Tests", how_tested, TESTS, (list(vars(each).values()) for each in tests)),
    ]
    return Report(summary_of(scores, tests, measure), tables)


def mean_of(scores: np.ndarray) -> list[Cell]:
    if len(scores) < SMALLEST:
        return [SUPPRESSED] * 4
    mean, margin = float(scores.mean()), float(stats.sem(scores) * stats.t.ppf(0.975, len(scores) - 1))
    return [len(scores), mean, mean - margin, mean + margin]


def compare(scores: dict[str, np.ndarray], against: str, time: str) -> Comparison:
    result, groups = Comparison(against, time), (scores[time], scores[against])
    levels = np.union1d(*groups)
    if min(map(len, groups)) < FEWEST_TO_TEST:
        result.remark = f"Not tested: under {FEWEST_TO_TEST} patients"
    elif len(levels) == 1:
        result.remark = "Not tested: all scores alike"
    else:
        observed = [[np.count_nonzero(each == level) for level in levels] for each in groups]
        chi2 = stats.chi2_contingency(observed, correction=False)
        result.chi2, result.chi2_p = float(chi2.statistic), float(chi2.pvalue)
        if chi2.expected_freq.min() < 5:
            result.remark = "Sparse: chi-squared is rough"
        if any(each.std() for each in groups):
            # SciPy warns of lost precision when one group is all alike, which whole numbers do not suffer.
            with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                result.t, result.t_p = map(float, stats.ttest_ind(*groups))
    return result


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)].tolist()


def summary_of(scores: dict[str, np.ndarray], tests: list[Comparison], measure: str) -> str:
    before = [each for each in tests if each.against == BASELINE and TIMES[each.time] < 0]
    if all(
        len(scores[BASELINE]) < FEWEST_TO_TEST or len(scores[each.time]) < FEWEST_TO_TEST for each in before
    ):
        return (
            f"Too few patients have {measure.lower()} documented, both 6 months before admission and nearer"
            f" to it, to test for a rise. A test needs {FEWEST_TO_TEST} at each time."
        )
    higher = [
        each.time
        for each in before
        if each.verdict_p is not None
        and each.verdict_p < ALPHA
        and scores[each.time].mean() > scores[BASELINE].mean()
    ]
    threshold = f"(corrected p under {ALPHA})"
    if not higher:
        return f"No rise before admission was found: no tested time is above 6 months before {threshold}."
    return f"A rise before admission was found {threshold}. Higher than 6 months before: {', '.join(higher)}."
