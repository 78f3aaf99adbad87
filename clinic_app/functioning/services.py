from dataclasses import asdict

from clinic_app.accounts.models import User
from clinic_app.core.errors import Refusal
from clinic_app.registry.models import Kind, TrainingRun
from clinic_app.registry.runs import start_run
from ml_engine.functioning.examples import Options
from ml_engine.functioning.pieces import READER

TRAIN = "fit_functioning"
MOST_NOTES = 10_000


def request_training(
    *, actor: User, options: Options, most_notes: int = MOST_NOTES, cohorts_only: bool = False
) -> TrainingRun:
    if options.encoder == READER and options.fine_tune:
        raise Refusal(
            "The reader's encoder cannot be fine-tuned here. Name another encoder, or leave it frozen."
        )
    if options.encoder != READER and actor.synthetic:
        raise Refusal("The demo can use only the reader's encoder.")
    return start_run(
        actor=actor,
        synthetic=actor.synthetic,
        kind=Kind.FUNCTIONING,
        job=TRAIN,
        title="Training the functioning model",
        most_notes=most_notes,
        cohorts_only=cohorts_only,
        **asdict(options),
    )
