"""Training the variants on a site's earlier weeks, and scoring its later ones with each."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ml_engine.crisis import training
from ml_engine.crisis.calendar import HORIZON
from ml_engine.crisis.catalogue import RECENCY, TFIDF, TOPIC, group_of, named_in
from ml_engine.crisis.concepts import FEWEST_PATIENTS, fit_vocabulary
from ml_engine.crisis.features import feature_table
from ml_engine.crisis.histories import Histories
from ml_engine.crisis.history import Rows
from ml_engine.crisis.modelfile import Model, Vocabulary
from ml_engine.crisis.periods import Periods, split
from ml_engine.crisis.prediction import baseline, probabilities
from ml_engine.crisis.variants import BASELINE, RETRAINED, TRANSFERRED, TUNED, VARIANTS
from ml_engine.crisis.weeks import Weeks

# Neighbouring weeks are nearly alike, so those with no crisis ahead are sampled, and weighted to match.
QUIET_WEEKS_PER_CRISIS_WEEK = 6
MOST_CRISIS_WEEKS = 30_000
ROWS_AT_ONCE = 200_000
NO_OTHER_MODEL = "No model from another site was chosen."
NO_CONCEPTS = (
    f"No note concepts or medications are shared by {FEWEST_PATIENTS} patients before the test period."
)


@dataclass
class Study:
    histories: Histories
    weeks: Weeks
    periods: Periods
    models: dict[str, Model] = field(default_factory=dict)
    scores: dict[str, np.ndarray] = field(default_factory=dict)  # Of the test weeks.
    skipped: dict[str, str] = field(default_factory=dict)  # Why a variant could not be run.

    @property
    def test(self) -> Weeks:
        return self.weeks[self.periods.test]


def run_study(
    histories: Histories,
    weeks: Weeks,
    *,
    test_from: int | None = None,
    variants: Collection[str] = VARIANTS,
    other: Model | None = None,
    rounds: int = training.SEARCH_ROUNDS,
    seed: int = 0,
    announce: Callable[[str], object] = lambda variant: None,
) -> Study:
    """`other` is another site's model. `announce` is told each variant as work on it starts."""
    study = Study(histories, weeks, split(weeks, test_from))
    trainer = Trainer(study, rounds, seed)
    rows = study.test.rows
    study.scores[BASELINE] = baseline(feature_table(histories, rows, [RECENCY])[:, 0])
    for variant in (each for each in VARIANTS if each in variants and each != BASELINE):
        announce(variant)
        if not VARIANTS[variant].sets and not other:
            study.skipped[variant] = NO_OTHER_MODEL
        elif VARIANTS[variant].needs in (TFIDF, TOPIC) and not trainer.vocabulary:
            study.skipped[variant] = NO_CONCEPTS
        else:
            model = study.models[variant] = trainer.model(variant, other)
            study.scores[variant] = predict(model, histories, rows)
    return study


def predict(model: Model, histories: Histories, rows: Rows) -> np.ndarray:
    parts = (rows[first : first + ROWS_AT_ONCE] for first in range(0, len(rows), ROWS_AT_ONCE))
    tables = (feature_table(histories, part, model.features, model.vocabulary) for part in parts)
    return np.concatenate([[], *(probabilities(model, table) for table in tables)])


class Trainer:
    def __init__(self, study: Study, rounds: int, seed: int) -> None:
        self.study, self.rounds, self.seed = study, rounds, seed
        self.choices: dict[str, training.Choice] = {}
        target, periods = study.weeks.target, study.periods
        usable = periods.training | periods.validation
        crisis_weeks, quiet_weeks = (usable & target).sum(), (usable & ~target).sum()
        kept = min(crisis_weeks, MOST_CRISIS_WEEKS)
        rates = kept / crisis_weeks, min(1, QUIET_WEEKS_PER_CRISIS_WEEK * kept / quiet_weeks)
        # Drawn for the usable weeks alone, so that the test period has no bearing even on the sample.
        draws = np.random.default_rng(seed).random(usable.sum())
        self.chosen = np.flatnonzero(usable)[draws < np.where(target[usable], *rates)]
        self.weight = np.where(target[self.chosen], 1, rates[0] / rates[1])

    @cached_property
    def vocabulary(self) -> Vocabulary | None:
        return fit_vocabulary(self.study.histories, self.study.periods.test_from - HORIZON, self.seed)

    def model(self, variant: str, other: Model | None) -> Model:
        if other and variant == TRANSFERRED:
            return replace(other, variant=variant)
        if other and variant == TUNED:
            sample = self.sample(other.features, other.vocabulary)
            return training.fit(variant, sample, self.choice(RETRAINED), other.vocabulary, start=other)
        choice, vocabulary = self.choice(variant), self.vocabulary_for(variant)
        return training.fit(variant, self.sample(choice.features, vocabulary), choice, vocabulary)

    def vocabulary_for(self, variant: str) -> Vocabulary | None:
        return self.vocabulary if {TFIDF, TOPIC} & set(VARIANTS[variant].sets) else None

    def choice(self, variant: str) -> training.Choice:
        if variant not in self.choices:
            sets, vocabulary = VARIANTS[variant].sets, self.vocabulary_for(variant)
            of_concepts = vocabulary.feature_names() if vocabulary else []
            names = named_in(*sets) + [name for name in of_concepts if group_of(name) in sets]
            sample, needed = self.sample(names, vocabulary), VARIANTS[variant].needs
            self.choices[variant] = training.search(sample, names, needed, self.rounds, self.seed)
        return self.choices[variant]

    def sample(self, names: list[str], vocabulary: Vocabulary | None) -> training.Sample:
        weeks = self.study.weeks[self.chosen]
        table = feature_table(self.study.histories, weeks.rows, names, vocabulary)
        return training.Sample(
            names, table, weeks.target, self.weight, self.study.periods.validation[self.chosen]
        )
