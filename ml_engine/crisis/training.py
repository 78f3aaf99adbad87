"""Fitting one model: a TPE search on the validation period, a final fit on both periods, and calibration."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log, sqrt
from typing import Any

import numpy as np
import xgboost as xgb
from hyperopt import fmin, hp, space_eval, tpe
from hyperopt.fmin import generate_trials_to_calculate
from scipy.optimize import minimize

from ml_engine.crisis.catalogue import FEATURES, RECENCY, group_of
from ml_engine.crisis.modelfile import Model, Vocabulary
from ml_engine.crisis.prediction import booster_of

SEARCH_ROUNDS = 50
SEARCH_ROWS = 20_000
TREES = 100
ALWAYS_KEPT = {"recency", "episodes"}
FIXED = {"objective": "binary:logistic", "nthread": 1, "max_bin": 64}
# Shallow and strongly regularised: a site may have only a few hundred crises, in a few dozen people.
SPACE = {
    "max_depth": hp.choice("max_depth", [2, 3, 4]),
    "eta": hp.loguniform("eta", log(0.035), log(0.1)),
    "min_child_weight": hp.loguniform("min_child_weight", log(2), log(30)),
    "lambda": hp.loguniform("lambda", log(10), log(100)),
    "subsample": hp.uniform("subsample", 0.5, 1),
    "colsample_bynode": hp.uniform("colsample_bynode", 0.15, 0.5),
}
# A choice is given by its position.
MIDDLE = {
    "max_depth": 1,
    "eta": 0.06,
    "min_child_weight": 8,
    "lambda": 30,
    "subsample": 0.75,
    "colsample_bynode": 0.3,
}
# The best of fifty tries is partly luck, which grows as the root of the number of crises. A group must
# lower the log loss by more than that, or a small site learns to recognise its patients by age and diagnosis.
GROUP_TOLL = 0.5
# In crisis-weeks: how much evidence it takes to move the calibration from "leave it as it is".
CALIBRATION_PRIOR = 20


@dataclass(frozen=True)
class Sample:
    names: list[str]
    table: np.ndarray
    target: np.ndarray
    weight: np.ndarray  # Makes up for the weeks without a crisis that were not sampled.
    is_validation: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Sample":
        return Sample(
            self.names, self.table[rows], self.target[rows], self.weight[rows], self.is_validation[rows]
        )

    def matrix(self, names: Sequence[str]) -> xgb.DMatrix:
        columns = self.table[:, [self.names.index(name) for name in names]]
        return xgb.DMatrix(columns, self.target, weight=self.weight, nthread=1)

    def varying(self, names: Sequence[str]) -> list[str]:
        """The others could teach nothing."""
        filled = np.nan_to_num(self.table, nan=-np.inf)
        varies = dict(zip(self.names, (filled != filled[0]).any(axis=0), strict=True))
        return [name for name in names if varies[name] or name == RECENCY]


@dataclass(frozen=True)
class Choice:
    settings: dict[str, Any]
    features: list[str]


def search(sample: Sample, names: Sequence[str], needed: str, rounds: int, seed: int) -> Choice:
    """The settings and the feature groups that do best on the validation period."""
    chance = np.random.default_rng(seed)
    sample = sample[chance.permutation(len(sample.target))[:SEARCH_ROWS]]
    train, validation = sample[~sample.is_validation], sample[sample.is_validation]
    names = train.varying(names)
    optional = sorted({group_of(name) for name in names} - ALWAYS_KEPT - {needed})
    space = {"settings": SPACE, "keep": {group: hp.choice(group, [False, True]) for group in optional}}

    toll = GROUP_TOLL * sqrt(validation.target.sum())

    def choice_at(point: dict[str, Any]) -> Choice:
        kept = [name for name in names if point["keep"].get(group_of(name), True)]
        return Choice(point["settings"] | {"seed": seed}, kept)

    def loss(point: dict[str, Any]) -> float:
        choice = choice_at(point)
        margin = margins(boost(train, choice), validation, choice)
        return log_loss(validation, margin) + toll * sum(point["keep"].values())

    # Random starts would hardly ever try the two ends: none of the optional groups, and all of them.
    trials = generate_trials_to_calculate([MIDDLE | dict.fromkeys(optional, keep) for keep in (0, 1)])
    best = fmin(loss, space, tpe.suggest, rounds, trials=trials, rstate=chance, verbose=False)
    return choice_at(space_eval(space, best))


def boost(sample: Sample, choice: Choice, start: Model | None = None) -> xgb.Booster:
    directions = tuple(FEATURES[name].direction if name in FEATURES else 0 for name in choice.features)
    settings = FIXED | choice.settings | {"monotone_constraints": directions}
    return xgb.train(settings, sample.matrix(choice.features), TREES, xgb_model=start and booster_of(start))


def margins(booster: xgb.Booster, sample: Sample, choice: Choice) -> np.ndarray:
    return booster.predict(sample.matrix(choice.features), output_margin=True).astype(np.float64)


def log_loss(sample: Sample, margin: np.ndarray) -> float:
    return float(sample.weight @ (np.logaddexp(0, margin) - sample.target * margin))


def calibration(validation: Sample, margin: np.ndarray) -> tuple[float, float]:
    """Platt scaling about the mean margin. The slope stays positive, so the ranking is never reversed."""
    centre = float(np.average(margin, weights=validation.weight))

    def cost(line: np.ndarray) -> float:
        slope, shift = line
        prior = CALIBRATION_PRIOR * ((slope - 1) ** 2 + shift**2) / 2
        return log_loss(validation, centre + slope * (margin - centre) + shift) + prior

    slope, shift = minimize(cost, [1, 0], bounds=[(0.1, 3), (None, None)]).x.tolist()
    return slope, centre * (1 - slope) + shift


def fit(
    variant: str, sample: Sample, choice: Choice, vocabulary: Vocabulary | None, start: Model | None = None
) -> Model:
    """With `start`, adds trees to that model, on its features."""
    if start:
        choice = replace(choice, features=start.features)
    train, validation = sample[~sample.is_validation], sample[sample.is_validation]
    slope, intercept = calibration(validation, margins(boost(train, choice, start), validation, choice))
    booster = json.loads(boost(sample, choice, start).save_raw("json"))
    words = vocabulary if any(name not in FEATURES for name in choice.features) else None
    return Model(variant, choice.features, booster, slope, intercept, words, start.origins if start else [])
