"""Validating a set of forms, beside the published method and its references on the same splits."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from ml_engine.screener.forests import FORMS_A_STAGE, fit_tree_forms, full_forest, gini_importance
from ml_engine.screener.formset import Audience, FormSet, Method, Validation
from ml_engine.screener.ratings import Person, Sample
from ml_engine.screener.training import FEWEST_TO_VALIDATE, fit_forms, items_for
from ml_engine.screener.validation import Trial, administer, validate

MOST_IMPORTANT = 15

Outcomes = tuple[np.ndarray, np.ndarray]
Progress = Callable[[int, int], None]


def validated(forms: FormSet, people: Sequence[Person], progress: Progress = lambda *_: None) -> FormSet:
    """`progress` hears how many methods have been measured, and of how many."""
    samples = {
        (audience, stage): sample
        for audience, stages in forms.stages.items()
        for stage in stages
        if (sample := Sample.of(people, items_for(forms, audience), stage)).smaller_group
        >= FEWEST_TO_VALIDATE
    }
    work = [
        (audience, stage, name, trial)
        for audience, stage in samples
        for name, trial in trials(stage).items()
        if audience == Audience.CLINICIAN or name == forms.card.method
    ]
    figures: dict[tuple[str, str], dict[str, Validation]] = {key: {} for key in samples}
    for done, (audience, stage, name, trial) in enumerate(work):
        progress(done, len(work))
        figures[audience, stage][name] = validate(samples[audience, stage], trial)
    stages = {audience: dict(each) for audience, each in forms.stages.items()}
    study = {}
    for (audience, stage), by_method in figures.items():
        stages[audience][stage] = replace(stages[audience][stage], validation=by_method[forms.card.method])
        if audience == Audience.CLINICIAN:
            study[stage] = findings(samples[audience, stage], stage, by_method)
    return replace(forms, stages=stages, study=study)


def trials(stage: str) -> dict[str, Trial]:
    return {
        Method.SEQUENTIAL: partial(try_method, stage, Method.SEQUENTIAL),
        "trees_6": partial(try_trees, stage, {"limit": 6}),
        Method.TREES: partial(try_method, stage, Method.TREES),
        "trees_18": partial(try_trees, stage, {"limit": 18}),
        "forest_12": partial(try_trees, stage, {"kind": RandomForestClassifier}),
        "forest_all": try_full_forest,
    }


def try_method(stage: str, method: Method, training: Sample, test: Sample, seed: int) -> Outcomes:
    return administer(fit_forms(training, stage, method, seed), test, seed)


def try_trees(stage: str, options: dict[str, Any], training: Sample, test: Sample, seed: int) -> Outcomes:
    return administer(fit_tree_forms(training, FORMS_A_STAGE[stage], seed=seed, **options), test, seed)


def try_full_forest(training: Sample, test: Sample, seed: int) -> Outcomes:
    return full_forest(training, seed)(test), np.full(len(test), len(test.spans))


def findings(sample: Sample, stage: str, by_method: dict[str, Validation]) -> dict[str, Any]:
    importance = gini_importance(sample, FORMS_A_STAGE[stage])
    leading = sorted(importance, key=importance.__getitem__, reverse=True)[:MOST_IMPORTANT]
    return {
        "methods": {name: asdict(figures) for name, figures in by_method.items()},
        "importance": [[item, round(importance[item], 4)] for item in leading],
    }
