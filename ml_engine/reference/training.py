"""Train a reference by name with its default settings, loading only the libraries that it needs."""

from collections.abc import Sequence
from dataclasses import replace

from ml_engine.codebook import Factor
from ml_engine.reader.training.examples import Example
from ml_engine.reference.geriatric.codes import codes_only
from ml_engine.reference.notes import Model
from ml_engine.teaching import Progress


def train(
    name: str, examples: Sequence[Example], progress: Progress, site_factors: Sequence[Factor] = ()
) -> Model:
    match name:
        case "codes":
            return codes_only
        case "crf":
            from ml_engine.reference.geriatric.crf import train_crf

            return train_crf(examples, progress=progress)
        case "lstm":
            from ml_engine.reference.mental.lstm import RoutedUnits

            return RoutedUnits(examples, progress, site_factors)
        case _:
            from ml_engine.reference.mental.baselines import BASELINES, Baseline

            return Baseline(replace(BASELINES[name], grid=BASELINES[name].grid[:1]), examples, site_factors)
