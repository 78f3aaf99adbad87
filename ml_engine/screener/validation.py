"""Validation as published: 50/50 splits, repeated until more of them stop changing the AUC's distribution."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import logit
from scipy.stats import ks_2samp
from sklearn.metrics import auc, roc_curve

from ml_engine.screener.formset import Validation
from ml_engine.screener.ratings import Sample
from ml_engine.screener.walk import Form

SPLITS_A_ROUND = 25
MOST_SPLITS = 200
SIGNIFICANCE = 0.05
FALSE_POSITIVE_RATES = np.linspace(0, 1, 51)
CURVES_KEPT = 20
# A tree's leaf can say 0 or 1, whose log odds are infinite.
SUREST = 0.99

# Fits to the first sample with the given seed; returns the second's probabilities and numbers of items.
Trial = Callable[[Sample, Sample, int], tuple[np.ndarray, np.ndarray]]


def training_half(positive: np.ndarray, seed: int) -> np.ndarray:
    """Half of each group, so that a rare diagnosis is on both sides of every split."""
    chance, chosen = np.random.default_rng(seed), np.zeros(len(positive), dtype=bool)
    for group in (np.flatnonzero(positive), np.flatnonzero(~positive)):
        chosen[chance.permutation(group)[: (len(group) + seed % 2) // 2]] = True
    return chosen


def administer(forms: Sequence[Form], sample: Sample, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each person gets one form, drawn as it would be for a session."""
    draws = np.random.default_rng(seed).integers(len(forms), size=len(sample))
    walks = [forms[draw].walk(answers) for draw, answers in zip(draws, sample.answers(), strict=True)]
    return np.array([each.probability for each in walks]), np.array([len(each.asked) for each in walks])


def validate(sample: Sample, trial: Trial) -> Validation:
    aucs: list[float] = []
    curves, lengths = [], []
    held_out = np.full((MOST_SPLITS, len(sample)), np.nan)
    settled = False
    while not settled and len(aucs) < MOST_SPLITS:
        earlier = len(aucs)
        for seed in range(earlier, earlier + SPLITS_A_ROUND):
            training = training_half(sample.positive, seed)
            probabilities, items = trial(sample.rows(training), sample.rows(~training), seed)
            false_rate, true_rate, _ = roc_curve(sample.positive[~training], probabilities)
            aucs.append(float(auc(false_rate, true_rate)))
            curves.append(np.interp(FALSE_POSITIVE_RATES, false_rate, true_rate))
            lengths.append(items)
            held_out[seed, ~training] = probabilities
        # Against the new round alone: a pool always looks like the part of itself that it began with.
        settled = earlier > 0 and not differ(aucs[:earlier], aucs[earlier:])
    predictions = np.ma.masked_invalid(held_out)
    errors = ((predictions - sample.positive) ** 2).mean(axis=0)
    log_odds = np.ma.masked_invalid(logit(held_out.clip(1 - SUREST, SUREST)))
    low, high = np.percentile(aucs, [2.5, 97.5])
    return Validation(
        auc=rounded(np.mean(aucs)),
        low=rounded(low),
        high=rounded(high),
        splits=len(aucs),
        settled=settled,
        mean_items=rounded(np.concatenate(lengths).mean()),
        most_items=int(np.concatenate(lengths).max()),
        brier=rounded((errors[sample.positive].mean() + errors[~sample.positive].mean()) / 2),
        spread=rounded(np.sqrt(log_odds.var(axis=0, ddof=1).mean())),
        roc=np.mean(curves, axis=0).round(3).tolist(),
        some_rocs=np.round(curves[:CURVES_KEPT], 2).tolist(),
    )


def differ(earlier: list[float], later: list[float]) -> bool:
    return bool(ks_2samp(earlier, later, method="asymp").pvalue < SIGNIFICANCE)


def rounded(figure: float | np.floating) -> float:
    return round(float(figure), 4)
