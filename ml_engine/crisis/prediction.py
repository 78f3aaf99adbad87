"""Scores from a model, or from the baseline."""

import json

import numpy as np
import xgboost as xgb
from scipy.special import expit

from ml_engine.crisis.catalogue import NEVER
from ml_engine.crisis.modelfile import Model


def baseline(weeks_since_crisis: np.ndarray, among: np.ndarray | None = None) -> np.ndarray:
    """1 - weeks since the last crisis / the maximum, here or `among` others. With no earlier crisis, 0."""
    among = weeks_since_crisis if among is None else among
    longest = among[among < NEVER].max(initial=1)
    return (1 - weeks_since_crisis.astype(np.float64) / longest).clip(0)


def booster_of(model: Model) -> xgb.Booster:
    return xgb.Booster({"nthread": 1}, model_file=bytearray(json.dumps(model.booster).encode()))


def probabilities(model: Model, table: np.ndarray) -> np.ndarray:
    margin = booster_of(model).predict(xgb.DMatrix(table, nthread=1), output_margin=True)
    return expit(model.slope * margin.astype(np.float64) + model.intercept)


def contributions(model: Model, table: np.ndarray, *, exact: bool = True) -> np.ndarray:
    """Each feature's push on the log-odds: its SHAP value or, far quicker, its share along each path."""
    data = xgb.DMatrix(table, nthread=1)
    return (
        model.slope * booster_of(model).predict(data, pred_contribs=True, approx_contribs=not exact)[:, :-1]
    )
