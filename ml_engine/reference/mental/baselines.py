"""A support vector machine, nearest neighbours and naive Bayes, on the same sparse features."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import expit
from sklearn import config_context
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import LinearSVC

from ml_engine.codebook import Assertion, Factor
from ml_engine.reader.evidence import Finding
from ml_engine.reader.passages import Passage
from ml_engine.reader.training.examples import Example
from ml_engine.reference.context import attributes_of
from ml_engine.reference.mental.signs import Labelled, Sign, SignMaker
from ml_engine.reference.mental.tuning import Method, Scorer, Settings, best_trial
from ml_engine.reference.notes import Verdict
from ml_engine.reference.sentences import held_out

STEM_LETTERS = 5
POSITIVE_WEIGHT = 5
# In a larger set, the features that are seen once are most of the work and little of the evidence.
SIGNS_TO_KEEP_ALL_FEATURES = 5000

Column = Callable[[csr_matrix], np.ndarray]


@lru_cache(maxsize=100_000)
def features_of(sign: Sign) -> list[str]:
    """Words, stems, pairs of stems that are side by side or one apart, and stems in their context."""
    stems = [word[:STEM_LETTERS] for word in sign.body]
    contexts = zip(stems, attributes_of(sign.body), strict=True)
    return [
        *sign.words,
        *(f"under {word}" for word in sign.heading),
        *(f"{stem}-" for stem in stems),
        *(f"{first} {second}" for first, second in pairwise(stems)),
        *(f"{first} _ {third}" for first, third in zip(stems, stems[2:], strict=False)),
        *(f"{each}:{stem}" for stem, attributes in contexts for each in attributes or ["affirmed"]),
    ]


def vectorizer(data: Labelled, is_scaled: bool = True) -> TfidfVectorizer:
    """Scaled to unit length, a finding counts for less in a long sentence than in a short one."""
    return TfidfVectorizer(
        analyzer=features_of,
        binary=True,
        min_df=1 if len(data.signs) <= SIGNS_TO_KEEP_ALL_FEATURES else 2,
        use_idf=is_scaled,
        norm="l2" if is_scaled else None,
    )


@config_context(assume_finite=True, skip_parameter_validation=True)
def one_for_each_factor(
    data: Labelled, features: TfidfVectorizer, fit: Callable[[csr_matrix, np.ndarray], Column]
) -> Scorer:
    known = features.fit_transform(data.signs)
    columns = {at: fit(known, target) for at, target in enumerate(data.targets.T) if 0 < target.mean() < 1}

    def score(signs: Sequence[Sign]) -> np.ndarray:
        given, scores = features.transform(signs), np.tile(data.targets.mean(axis=0), (len(signs), 1))
        for at, column in columns.items():
            scores[:, at] = column(given)
        return scores

    return score


def fit_svm(data: Labelled, settings: Settings) -> Scorer:
    def fit(known: csr_matrix, target: np.ndarray) -> Column:
        machine = LinearSVC(
            C=settings["C"], class_weight={True: POSITIVE_WEIGHT}, dual=True, tol=0.1, random_state=0
        ).fit(known, target)
        return lambda given: expit(machine.decision_function(given))

    return one_for_each_factor(data, vectorizer(data, settings["scaled"]), fit)


def fit_naive_bayes(data: Labelled, settings: Settings) -> Scorer:
    def fit(known: csr_matrix, target: np.ndarray) -> Column:
        bayes = MultinomialNB(alpha=settings["alpha"]).fit(known, target)
        # The model itself holds eight times as much, for each of 241 factors.
        (log_ratios,) = np.diff(bayes.feature_log_prob_, axis=0).astype(np.float32)
        (log_odds,) = np.diff(bayes.class_log_prior_)
        return lambda given: expit(given @ log_ratios + log_odds)

    return one_for_each_factor(data, vectorizer(data), fit)


def fit_neighbours(data: Labelled, settings: Settings) -> Scorer:
    features = vectorizer(data)
    voters = KNeighborsRegressor(min(settings["k"], len(data.signs)), weights="distance", metric="cosine")
    voters.fit(features.fit_transform(data.signs), data.targets.astype(np.float32))
    return config_context(working_memory=128)(lambda signs: voters.predict(features.transform(signs)))


# The first settings of each are its default.
BASELINES = {
    "svm": Method(
        fit_svm,
        [
            {"scaled": False, "C": 0.03},
            {"scaled": True, "C": 1.0},
        ],
    ),
    "knn": Method(fit_neighbours, [{"k": 9}, {"k": 3}]),
    "naive_bayes": Method(fit_naive_bayes, [{"alpha": 0.01}, {"alpha": 0.1}]),
}


class Baseline:
    """Reads any sentence, so it learns from all of them, those with no finding too."""

    def __init__(
        self, method: Method, examples: Sequence[Example], site_factors: Sequence[Factor] = ()
    ) -> None:
        self.sign_of = SignMaker(examples)
        data = self.sign_of.labelled(examples, site_factors)
        chosen = best_trial(method, data, [held_out(data.texts, one_in=5)])
        self.settings, self.cut, self.codes = chosen.settings, chosen.cut, data.codes
        self.score = method.fit(data, self.settings)

    def __call__(self, passages: Sequence[Passage]) -> list[Verdict]:
        verdicts = []
        for passage, row in zip(passages, self.score(list(map(self.sign_of, passages))), strict=True):
            scores = dict(zip(self.codes, row.tolist(), strict=True))
            findings = [
                Finding(code, Assertion.PRESENT, 0, len(passage.text), round(score, 3))
                for code, score in scores.items()
                if score >= self.cut
            ]
            verdicts.append(Verdict(findings, scores))
        return verdicts
