"""Fitting the published forms, and the random forests that they are measured against."""

from collections.abc import Callable

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.class_weight import compute_sample_weight

from ml_engine.screener.ratings import Sample
from ml_engine.screener.trees import Node, TreeForm
from ml_engine.screener.walk import MAX_ITEMS_A_STAGE

FORMS_A_STAGE = {"stage1": 29, "stage2": 13}
TREES_IN_THE_FULL_FOREST = 100
# Neither tree is silenced: its items are asked either way.
LEAST_WEIGHT = 0.1

Forest = type[ExtraTreesClassifier] | type[RandomForestClassifier]


def fit_tree_forms(
    sample: Sample,
    count: int,
    *,
    limit: int = MAX_ITEMS_A_STAGE,
    kind: Forest = ExtraTreesClassifier,
    seed: int = 0,
) -> list[TreeForm]:
    values = completed(sample, sample)
    trees = grow(sample, kind, 2 * count, limit // 2, seed).estimators_
    items, balance = list(sample.spans), compute_sample_weight("balanced", sample.positive)
    forms = []
    for pair in zip(trees[::2], trees[1::2], strict=True):
        first, second = (tree.predict_proba(values, check_input=False)[:, 1] for tree in pair)
        weight = best_weight(first, second, sample.positive, balance)
        forms.append(TreeForm([as_node(tree, items) for tree in pair], [weight, round(1 - weight, 4)]))
    return forms


def best_weight(first: np.ndarray, second: np.ndarray, truth: np.ndarray, balance: np.ndarray) -> float:
    """The first tree's share that minimises the class-balanced squared error."""
    gap = first - second
    if not (disagreement := balance @ gap**2):
        return 0.5
    share = balance @ (gap * (truth - second)) / disagreement
    return round(float(np.clip(share, LEAST_WEIGHT, 1 - LEAST_WEIGHT)), 4)


def as_node(tree: DecisionTreeClassifier, items: list[str], index: int = 0) -> Node:
    parts = tree.tree_
    node: Node = {"probability": round(float(parts.value[index, 0, 1]), 4)}
    if parts.children_left[index] >= 0:
        node |= {
            "item": items[parts.feature[index]],
            "threshold": float(parts.threshold[index]),
            "low": as_node(tree, items, parts.children_left[index]),
            "high": as_node(tree, items, parts.children_right[index]),
        }
    return node


def full_forest(sample: Sample, seed: int) -> Callable[[Sample], np.ndarray]:
    forest = grow(sample, RandomForestClassifier, TREES_IN_THE_FULL_FOREST, None, seed)
    return lambda others: forest.predict_proba(completed(others, sample))[:, 1]


def gini_importance(sample: Sample, count: int) -> dict[str, float]:
    """Mean decrease in impurity over the trees of that many published forms."""
    forest = grow(sample, ExtraTreesClassifier, 2 * count, MAX_ITEMS_A_STAGE // 2, 0)
    return dict(zip(sample.spans, forest.feature_importances_.tolist(), strict=True))


def grow(
    sample: Sample, kind: Forest, trees: int, depth: int | None, seed: int
) -> ExtraTreesClassifier | RandomForestClassifier:
    forest = kind(trees, max_depth=depth, class_weight="balanced", random_state=seed)
    return forest.fit(completed(sample, sample), sample.positive)


def completed(sample: Sample, training: Sample) -> np.ndarray:
    """With the training medians for missing ratings, so that no tree learns to split on who was asked."""
    return np.where(np.isnan(sample.values), training.medians(), sample.values).astype(np.float32)
