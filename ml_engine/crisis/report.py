"""A study's figures, as plain JSON.

The main figures are of patients with an earlier crisis, whom the baseline can rank. The others are
evaluated apart, and count wherever a team's own list is replayed.
"""

from collections.abc import Mapping
from functools import cached_property
from math import isnan
from typing import Any

import numpy as np
import polars as pl

from ml_engine.crisis.calendar import date_of
from ml_engine.crisis.catalogue import NEVER, RECENCY
from ml_engine.crisis.features import feature_table
from ml_engine.crisis.history import keys_of
from ml_engine.crisis.modelfile import Model
from ml_engine.crisis.prediction import contributions
from ml_engine.crisis.study import Study
from ml_engine.crisis.variants import BASELINE, LIST_SIZE
from ml_engine.crisis.weeks import tally
from ml_engine.evaluation import rankings
from ml_engine.evaluation.auroc_tests import clustered_intervals, delong

TOP, SPECIFICITY, BOOTSTRAP_ROUNDS = 100, 0.85, 200
SHAP_ROWS, SHAP_FEATURES = 2000, 20
AGE_BANDS = {"Under 18": (0, 18), "18 to 34": (18, 35), "35 to 64": (35, 65), "65 and over": (65, 200)}
MOST_ETHNICITIES = 20
FEWEST_IN_A_GROUP = 5
NOT_RECORDED = "Not recorded"
Figures = dict[str, Any]


class Report:
    def __init__(self, study: Study, list_sizes: Mapping[int, int] | None = None) -> None:
        self.study, self.test = study, study.test
        self.target, rows = self.test.target, self.test.rows
        recency, self.age = feature_table(study.histories, rows, [RECENCY, "age"]).T
        self.had_crisis = recency < NEVER
        self.team = np.nan_to_num(study.histories["teams"].last(rows, "team")).astype(np.int64)
        teams, position = np.unique(self.team, return_inverse=True)
        self.list_size = np.array([(list_sizes or {}).get(each, LIST_SIZE) for each in teams])[position]
        order = np.argsort(rows.cutoff, kind="stable")
        self.by_week = np.split(order, np.flatnonzero(np.diff(rows.cutoff[order])) + 1)

    def summary(self) -> Figures:
        periods = {name: self.period(name) for name in ("training", "validation", "test")}
        return plain(
            {
                "patient_weeks": int(self.had_crisis.sum()),
                "patient_weeks_with_no_earlier_crisis": int((~self.had_crisis).sum()),
                "prevalence": rankings.share(self.target[self.had_crisis].sum(), self.had_crisis.sum()),
                "periods": periods,
                "models": {name: self.figures(name) for name in self.study.scores},
                "skipped": self.study.skipped,
            }
        )

    def in_full(self) -> Figures:
        """With what only the evaluation page shows, and the variant to propose, if any."""
        report: Figures = self.summary() | {"comparisons": [], "proposed": None}
        target, patients = self.target[self.had_crisis], self.test.rows.patient[self.had_crisis]
        scores = {name: score[self.had_crisis] for name, score in self.study.scores.items()}
        for name, figures in report["models"].items():
            figures["groups"] = self.by_group(self.study.scores[name])
            if model := self.study.models.get(name):
                figures["shap"] = self.shap(model)
                figures["calibration"] = rankings.calibration_curve(self.target, self.study.scores[name])
        if not rankings.has_both(target):
            return plain(report)

        intervals = clustered_intervals(target, scores, patients, BOOTSTRAP_ROUNDS)
        models = report["models"]
        for name, figures in models.items():
            figures |= rankings.curves(target, scores[name]) | {"interval": intervals[name]}
            is_higher = all(figures[each] > models[BASELINE][each] for each in ("auroc", "auprc"))
            figures["beats_baseline"] = is_higher and intervals[name][0] > 0.5
        report["comparisons"] = [
            {"against": a, "model": b, "gain": models[b]["auroc"] - models[a]["auroc"], "p": p}
            | {"interval": intervals[f"{b} - {a}"]}
            for (a, b), p in delong(target, scores).items()
        ]
        better = [name for name in models if models[name]["beats_baseline"]]
        report["proposed"] = max(better, key=lambda name: models[name]["auroc"], default=None)
        return plain(report)

    def period(self, name: str) -> Figures:
        weeks = self.study.weeks[getattr(self.study.periods, name)]
        first, last = (str(date_of(day)) for day in (weeks.rows.cutoff.min(), weeks.rows.cutoff.max()))
        return {"from": first, "to": last, "patient_weeks": len(weeks.rows), "crises": weeks.crises}

    def figures(self, name: str) -> Figures:
        score, target, main = self.study.scores[name], self.target, self.had_crisis
        cutoff = self.test.rows.cutoff
        in_top = main & (rankings.ranks_within(cutoff, np.where(main, score, -1)) < TOP)
        can_list = main | (name != BASELINE)
        team_ranks = rankings.ranks_within(keys_of(self.team, cutoff), np.where(can_list, score, -1))
        listed = can_list & (team_ranks < self.list_size)

        weekly = []
        for week in self.by_week:
            of_main = week[main[week]]
            top = rankings.precision_and_recall(target[of_main], in_top[of_main])
            at_size = rankings.precision_and_recall(target[week], listed[week])
            weekly.append(
                rankings.areas(target[of_main], score[of_main])
                | {f"{key}_top_100": value for key, value in top.items()}
                | {f"{key}_list": value for key, value in at_size.items()}
            )
        table = pl.DataFrame(weekly).fill_nan(None)
        return rankings.areas(target[main], score[main]) | {
            "weekly": {each.name: {"mean": each.mean(), "sd": each.std()} for each in table},
            "at_85_specificity": rankings.classification(target[main], self.flagged(score)[main]),
            "no_earlier_crisis": rankings.areas(target[~main], score[~main]),
            "lists": tally(target, listed),
        }

    def flagged(self, score: np.ndarray) -> np.ndarray:
        main = self.had_crisis
        return score > rankings.threshold_for(self.target[main], score[main], SPECIFICITY)

    @cached_property
    def groups(self) -> list[tuple[Figures, np.ndarray]]:
        patient, main = self.test.rows.patient, self.had_crisis
        trained_on = self.study.weeks.rows.patient[
            self.study.periods.training | self.study.periods.validation
        ]
        members = {
            ("History", "An earlier crisis"): main,
            ("History", "No earlier crisis"): ~main,
            ("History", "An earlier crisis, and in no training week"): main & ~np.isin(patient, trained_on),
        }
        for band, (low, high) in AGE_BANDS.items():
            members["Age", band] = main & (self.age >= low) & (self.age < high)
        members["Age", NOT_RECORDED] = main & np.isnan(self.age)
        people = self.study.histories.records.patients
        for column in ("sex", "ethnicity"):
            common = (
                people[column]
                .value_counts()
                .sort("count", column, descending=True)[column]
                .head(MOST_ETHNICITIES)
            )
            label = (
                pl.when(pl.col(column).is_in(common.to_list())).then(column).otherwise(pl.lit("All others"))
            )
            for name, ids in people.group_by(name=label).agg("patient").sort("name").iter_rows():
                title = name[:1].upper() + name[1:] or NOT_RECORDED
                members[column.capitalize(), title] = main & np.isin(patient, ids)
        return [
            (
                {"kind": kind, "name": name, "patients": len(np.unique(patient[rows]))}
                | {"patient_weeks": int(rows.sum()), "crises": self.test[rows].crises},
                rows,
            )
            for (kind, name), rows in members.items()
            if rows.any()
        ]

    def by_group(self, score: np.ndarray) -> list[Figures]:
        """Every group is held to the one threshold. A group with very few crises gets its counts alone."""
        flagged = self.flagged(score)
        results = []
        for counts, rows in self.groups:
            target = self.target[rows]
            figures = rankings.areas(target, score[rows]) | rankings.classification(target, flagged[rows])
            results.append(counts | figures if counts["crises"] >= FEWEST_IN_A_GROUP else counts)
        return results

    def shap(self, model: Model) -> list[tuple[str, float]]:
        """The features with the greatest mean absolute SHAP value, on a sample of the test weeks."""
        chosen = np.sort(np.random.default_rng(0).permutation(len(self.target))[:SHAP_ROWS])
        table = feature_table(self.study.histories, self.test.rows[chosen], model.features, model.vocabulary)
        weights = np.abs(contributions(model, table)).mean(axis=0)
        top = np.argsort(-weights)[:SHAP_FEATURES]
        return [(model.label_of(model.features[each]), float(weights[each])) for each in top if weights[each]]


def plain(value: Any) -> Any:
    """JSON has no NaN, so an undefined figure is null."""
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, float):
        return None if isnan(value) else round(value, 6)
    return value
