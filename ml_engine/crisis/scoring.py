"""Scoring a caseload on one day."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import polars as pl

from ml_engine.crisis.calendar import WEEK
from ml_engine.crisis.catalogue import RECENCY, TREND_WEEKS
from ml_engine.crisis.features import feature_table
from ml_engine.crisis.histories import Histories
from ml_engine.crisis.history import History, Rows
from ml_engine.crisis.modelfile import Model
from ml_engine.crisis.prediction import baseline, contributions, probabilities
from ml_engine.crisis.reasons import Reason, reasons_for
from ml_engine.crisis.weeks import first_contacts

RANKED, IN_CRISIS, NO_CONTACT = "ranked", "in_crisis", "no_contact"
# Exact SHAP values for everyone would take minutes at a large site, so they go to the highest scores.
EXACT_REASONS = 5000


class Result(NamedTuple):
    standing: str
    score: float = 0
    episodes: int = 0
    reasons: tuple[Reason, ...] = ()


class Scorer:
    """With no model, the baseline."""

    def __init__(
        self, histories: Histories, model: Model | None, patients: Collection[int], today: int
    ) -> None:
        self.histories, self.model = histories, model
        ids = np.array(sorted(set(patients)), np.int64)
        self.today, self.rows = today, Rows(ids, np.full(len(ids), today))
        self.recency = feature_table(histories, self.rows, [RECENCY])[:, 0]
        self.contacts = History(first_contacts(histories.records).with_columns(day="first", known="first"))

    def results(self) -> dict[int, Result]:
        """Something for every patient: a score with its reasons, or why there is none."""
        standing = self._standing(self.rows)
        results = dict(zip(self.rows.patient.tolist(), map(Result, standing.tolist()), strict=True))
        rows = self.rows[standing == RANKED]
        if not len(rows):
            return results
        table, scores = self._scored(rows)
        pushes = np.ones_like(table)
        if self.model:
            pushes = contributions(self.model, table, exact=False)
            highest = np.argsort(-scores)[:EXACT_REASONS]
            pushes[highest] = contributions(self.model, table[highest])
        reasons = reasons_for(self.histories, rows, self.model, table, pushes)
        episodes = feature_table(self.histories, rows, ["episodes"])[:, 0]
        for patient, score, count, why in zip(rows.patient.tolist(), scores, episodes, reasons, strict=True):
            results[patient] = Result(RANKED, float(score), int(count), tuple(why))
        return results

    def trends(self, patients: Collection[int]) -> dict[int, list[float | None]]:
        """The same method's score in each of the last weeks, oldest first; None where there was none."""
        if not patients:
            return {}
        ids, cutoffs = np.array(sorted(set(patients))), self.today - WEEK * np.arange(TREND_WEEKS)[::-1]
        rows = Rows(ids.repeat(TREND_WEEKS), np.tile(cutoffs, len(ids)))
        scores = np.where(self._standing(rows) == RANKED, self._scored(rows)[1].round(4), np.nan)
        series = pl.Series(scores).fill_nan(None).reshape((-1, TREND_WEEKS))
        return dict(zip(ids.tolist(), series.to_list(), strict=True))

    def _scored(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        if model := self.model:
            table = feature_table(self.histories, rows, model.features, model.vocabulary)
            return table, probabilities(model, table)
        table = feature_table(self.histories, rows, [RECENCY])
        return table, baseline(table[:, 0], among=self.recency)

    def _standing(self, rows: Rows) -> np.ndarray:
        in_crisis = feature_table(self.histories, rows, [RECENCY])[:, 0] < 1
        return np.select([in_crisis, self.contacts.latest(rows) < 0], [IN_CRISIS, NO_CONTACT], RANKED)
