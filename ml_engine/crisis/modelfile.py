"""A model as one JSON file: trees, feature names, calibration and vocabulary. It holds no patient's data."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from math import isfinite
from typing import Any

from ml_engine.crisis.catalogue import FEATURES, TFIDF, TOPIC
from ml_engine.crisis.variants import VARIANTS

FORMAT = "mindchart-crisis-1"
MAX_BYTES = 20 * 1024 * 1024
MAX_TREES, MAX_NODES, MAX_CONCEPTS, MAX_TOPICS = 5000, 511, 1000, 100
NODE_LISTS = [
    *["left_children", "right_children", "parents", "split_indices", "split_conditions", "split_type"],
    *["default_left", "base_weights", "loss_changes", "sum_hessian"],
]


class ModelFileError(ValueError):
    """The message is written for whoever chose the file."""


@dataclass(frozen=True)
class Vocabulary:
    codes: list[str]
    labels: list[str]
    idf: list[float]  # Of the first codes, which are those selected for tf-idf.
    topics: list[list[float]]

    def feature_names(self) -> list[str]:
        sizes = {TFIDF: len(self.idf), TOPIC: len(self.topics)}
        return [f"{group}:{number}" for group, size in sizes.items() for number in range(size)]


@dataclass(frozen=True)
class Model:
    variant: str
    features: list[str]
    booster: dict[str, Any]  # XGBoost's own JSON.
    slope: float  # With the intercept, turns the trees' margin into calibrated log-odds.
    intercept: float
    vocabulary: Vocabulary | None = None
    origins: list[str] = field(default_factory=list)  # A random id for each site that it has learned from.
    synthetic: bool = False

    @property
    def reads_notes(self) -> bool:
        return any(name not in FEATURES or FEATURES[name].set == "beyond" for name in self.features)

    def label_of(self, name: str) -> str:
        if name in FEATURES or not self.vocabulary:
            return FEATURES[name].label
        group, number = name.split(":")
        if group == TFIDF:
            return f"Concept: {self.vocabulary.labels[int(number)]}"
        weighed = sorted(zip(self.vocabulary.topics[int(number)], self.vocabulary.labels, strict=True))
        return "Topic: " + ", ".join(label for _, label in weighed[:-3:-1])

    def to_bytes(self) -> bytes:
        content = asdict(self)
        return json.dumps({"format": FORMAT, "sha256": digest_of(content), "model": content}).encode()


def digest_of(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def read_model(data: bytes) -> Model:
    if len(data) > MAX_BYTES:
        raise ModelFileError(f"A model file may be up to {MAX_BYTES // 2**20} MB.")
    try:
        file = json.loads(data)
        require(file["format"] == FORMAT)
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise ModelFileError("This is not a crisis model exported by this version of MindChart.") from error
    try:
        content = file["model"]
        require(file["sha256"] == digest_of(content))
        vocabulary = content["vocabulary"] and Vocabulary(**content["vocabulary"])
        model = Model(**content | {"vocabulary": vocabulary})
        check(model)
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise ModelFileError("This model file is damaged or has been edited. Export it again.") from error
    return model


def require(*conditions: object) -> None:
    if not all(conditions):
        raise ValueError


def check(model: Model) -> None:
    known = set(FEATURES)
    if (words := model.vocabulary) is not None:
        require(len(words.idf) <= len(words.codes) == len(words.labels) <= MAX_CONCEPTS)
        require(
            0 < len(words.topics) <= MAX_TOPICS, *(len(each) == len(words.codes) for each in words.topics)
        )
        require(*(isinstance(each, str) and len(each) <= 300 for each in words.codes + words.labels))
        require(*(isfinite(each) and each > 0 for row in [words.idf, *words.topics] for each in row))
        known.update(words.feature_names())
    require(model.variant in VARIANTS, isinstance(model.origins, list), isinstance(model.synthetic, bool))
    require(model.features, known >= set(model.features), isfinite(model.slope + model.intercept))

    learner = model.booster["learner"]
    shape, forest = learner["learner_model_param"], learner["gradient_booster"]["model"]
    require(
        learner["objective"]["name"] == "binary:logistic", learner["gradient_booster"]["name"] == "gbtree"
    )
    require(
        shape["num_feature"] == str(len(model.features)),
        shape["num_class"] == "0",
        shape["num_target"] == "1",
    )
    require(len(forest["trees"]) <= MAX_TREES, forest["tree_info"] == [0] * len(forest["trees"]))
    require(forest["iteration_indptr"] == list(range(len(forest["trees"]) + 1)))
    for number, tree in enumerate(forest["trees"]):
        require(tree["id"] == number)
        check_tree(tree, len(model.features))


def check_tree(tree: dict[str, Any], features: int) -> None:
    """XGBoost follows a tree's indices unchecked, so a wrong one would crash the worker."""
    size = int(tree["tree_param"]["num_nodes"])
    require(0 < size <= MAX_NODES, *(len(tree[name]) == size for name in NODE_LISTS))
    require(
        tree["tree_param"]["size_leaf_vector"] == "1",
        not any(tree["split_type"]),
        not tree["categories_nodes"],
    )
    require(
        *map(isfinite, tree["split_conditions"]), *(0 <= each < features for each in tree["split_indices"])
    )
    require(*(0 <= parent < node for node, parent in enumerate(tree["parents"]) if node))
    for node, (left, right) in enumerate(zip(tree["left_children"], tree["right_children"], strict=True)):
        if (left, right) != (-1, -1):
            require(node < left, right == left + 1, tree["parents"][left] == tree["parents"][right] == node)
