from importlib.util import find_spec

from clinic_app.core.errors import Refusal
from clinic_app.functioning.services import TRAIN
from clinic_app.registry.models import ModelVersion, TrainingRun
from clinic_app.registry.runs import Progress, trains


@trains(TRAIN)
def fit(run: TrainingRun, progress: Progress) -> ModelVersion:
    if not find_spec("torch"):
        raise Refusal(
            "Training needs the libraries of the “train” extra: run scripts/setup train on the worker."
        )
    # Every worker loads this module, and only the one that trains should load torch.
    from clinic_app.functioning.training import train

    return train(run, progress)
