"""The default form: a regularised discriminant that picks each next item from the answers so far.

Each group's ratings are summarised as a Gaussian. The discriminant over the whole bank is the score that a
full interview would give; the form asks the item that says most about that score, given what it has heard
and which group now looks likelier, and stops once the odds are decisive. A skipped item is simply left out
of the Gaussian, so nothing is filled in for it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ml_engine.screener.bank import Answers
from ml_engine.screener.ratings import Sample
from ml_engine.screener.walk import MAX_ITEMS_A_STAGE, Walk

# The step from absent to present tells more than the step from marked to severe.
COMPRESSION = 0.75
# A few dozen people estimate the groups' difference well only along the main ways in which ratings vary.
COMPONENTS = 6
# How far each group's covariance is drawn towards the other's.
POOLING = 0.5
FEWEST_ANSWERS = 4
MEAN_ITEMS = 5.0
PEOPLE_TO_SET_THE_STOP = 200
DECIMALS = 4


@dataclass(frozen=True, eq=False)
class SequentialForm:
    items: list[str]
    lowest: np.ndarray
    midpoint: np.ndarray
    difference: np.ndarray
    covariances: np.ndarray  # Of the negative group, then of the positive.
    ridge: float
    limit: int
    decisive: float  # The log odds, either way, at which it stops.

    @cached_property
    def _noisy(self) -> np.ndarray:
        return self.covariances + self.ridge * np.eye(len(self.items))

    @cached_property
    def _pooled(self) -> np.ndarray:
        return self._noisy.mean(axis=0)

    @cached_property
    def _full_score(self) -> tuple[np.ndarray, float]:
        """Its covariance with each item in each group, and the gap between the groups' mean scores."""
        weights = np.linalg.solve(self._pooled, self.difference)
        return self.covariances @ weights, float(weights @ self.difference)

    def walk(self, answers: Answers) -> Walk:
        asked: list[str] = []
        for log_odds, heard, item in self._steps(answers):
            if item is None or (heard >= FEWEST_ANSWERS and abs(log_odds) >= self.decisive):
                break
            if item not in answers:
                return Walk(asked, logistic(log_odds), item)
            asked.append(item)
        return Walk(asked, logistic(log_odds))

    def _steps(self, answers: Answers) -> Iterator[tuple[float, int, str | None]]:
        """Before each item and after the last: the log odds, the answers they rest on, and the next item."""
        asked: list[int] = []
        heard: list[int] = []
        centred: list[float] = []
        while True:
            weights = np.linalg.solve(self._pooled[heard][:, heard], self.difference[heard])
            log_odds = float(weights @ centred)
            if len(asked) == min(self.limit, len(self.items)):
                yield log_odds, len(heard), None
                return
            usefulness = self._usefulness(heard, weights, logistic(log_odds))
            usefulness[asked] = -1
            asked.append(best := int(usefulness.argmax()))
            yield log_odds, len(heard), self.items[best]
            if (value := answers[self.items[best]]) is not None:
                heard.append(best)
                centred.append((value - self.lowest[best]) ** COMPRESSION - self.midpoint[best])

    def _usefulness(self, heard: list[int], weights: np.ndarray, probability: float) -> np.ndarray:
        """How much of the full score's remaining variance each item would explain."""
        belief = np.array([1 - probability, probability])
        with_score, gap = self._full_score
        # Between the groups: what the answers so far leave unexplained of each difference.
        difference = self.difference - weights @ self._pooled[heard]
        gap -= float(weights @ with_score.mean(axis=0)[heard])
        # Within them: covariances given those answers, with each group weighed by its probability.
        with_heard = belief[0] * self._noisy[0, heard] + belief[1] * self._noisy[1, heard]
        slopes = np.linalg.solve(with_heard[:, heard], with_heard)
        with_score = belief @ with_score
        covariance = with_score - with_score[heard] @ slopes
        variance = belief @ self._noisy.diagonal(axis1=1, axis2=2) - (slopes * with_heard).sum(axis=0)
        doubt = belief.prod()
        return (covariance + doubt * difference * gap) ** 2 / (variance + doubt * difference**2 + 1e-9)

    def as_json(self) -> dict[str, Any]:
        lower = np.tril_indices(len(self.items))
        return {
            "items": self.items,
            **{name: getattr(self, name).tolist() for name in ("lowest", "midpoint", "difference")},
            "covariances": [matrix[lower].tolist() for matrix in self.covariances],
            **{name: getattr(self, name) for name in ("ridge", "limit", "decisive")},
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "SequentialForm":
        size = len(data["items"])
        rows, columns = np.tril_indices(size)
        covariances = np.zeros((2, size, size))
        covariances[:, rows, columns] = covariances[:, columns, rows] = data["covariances"]
        fields: dict[str, Any] = dict(data, covariances=covariances)
        fields.update(
            {name: np.array(data[name], dtype=float) for name in ("lowest", "midpoint", "difference")}
        )
        return cls(**fields)


def logistic(log_odds: float) -> float:
    return float(1 / (1 + np.exp(-np.clip(log_odds, -30, 30))))


def fit_sequential(sample: Sample, limit: int = MAX_ITEMS_A_STAGE) -> SequentialForm:
    lowest = np.array([low for low, _ in sample.spans.values()], dtype=float)
    values = np.ma.masked_invalid((sample.values - lowest) ** COMPRESSION)
    groups = [values[~sample.positive], values[sample.positive]]
    # An item that one group lacks altogether takes the other's mean, and so tells nothing.
    overall = values.mean(axis=0).filled(0)
    means = np.array([np.where(group.count(axis=0), group.mean(axis=0).data, overall) for group in groups])
    residuals = [(group - mean).filled(0) for group, mean in zip(groups, means, strict=True)]
    own = np.array([each.T @ each / max(len(each) - 1, 1) for each in residuals])
    midpoint = means.mean(axis=0)
    axes = np.linalg.svd((values - midpoint).filled(0), full_matrices=False).Vh[:COMPONENTS]
    form = SequentialForm(
        items=list(sample.spans),
        lowest=lowest,
        midpoint=midpoint.round(DECIMALS),
        difference=(axes.T @ axes @ (means[1] - means[0])).round(DECIMALS),
        covariances=((1 - POOLING) * own + POOLING * own.mean(axis=0)).round(DECIMALS),
        ridge=round(max(float(own.diagonal(axis1=1, axis2=2).mean()), 0.05), DECIMALS),
        limit=limit,
        decisive=0,
    )
    chosen = np.random.default_rng(0).permutation(len(sample))[:PEOPLE_TO_SET_THE_STOP]
    return replace(form, decisive=stopping_point(form, sample.rows(chosen)))


def stopping_point(form: SequentialForm, sample: Sample) -> float:
    """The strictest one at which the training cases are asked no more than MEAN_ITEMS on average."""
    strengths = np.array(
        [
            [abs(log_odds) if heard >= FEWEST_ANSWERS else -1 for log_odds, heard, _ in form._steps(answers)]
            for answers in sample.answers()
        ]
    )
    # Someone is asked a further item for as long as their odds have never been decisive.
    so_far = np.sort(np.maximum.accumulate(strengths[:, :-1], axis=1), axis=None)
    allowed = min(int(MEAN_ITEMS * len(sample)), len(so_far) - 1)
    return float(np.floor(max(so_far[allowed], 0) * 10**DECIMALS) / 10**DECIMALS)
