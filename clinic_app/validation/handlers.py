"""The engine is imported only when there is work for it, so that workers start quickly and stay small."""

from datetime import timedelta

from clinic_app.jobs.registry import handles
from clinic_app.registry.models import Kind, ModelVersion, TrainingRun
from clinic_app.registry.runs import Progress, trains
from clinic_app.registry.selectors import active_version, versions
from clinic_app.validation import services
from clinic_app.validation.basis import basis_of


@handles("validation_due", every=timedelta(seconds=15))
def request_what_is_due(_: list[int]) -> None:
    services.request_due_measuring()


@trains(services.RETRAIN)
def retrain(run: TrainingRun, progress: Progress) -> ModelVersion:
    from clinic_app.validation import retraining

    return retraining.retrain(run, progress)


@trains(services.MEASURE)
def measure(run: TrainingRun, progress: Progress) -> None:
    from clinic_app.validation.measuring import measure_versions

    asked = versions(Kind.READER, run.synthetic).filter(pk=run.options["version"]).first()
    measure_versions([active_version(Kind.READER, run.synthetic), asked], basis_of(run.synthetic), progress)


@trains(services.MEASURE_REFERENCES)
def measure_references(run: TrainingRun, progress: Progress) -> None:
    from clinic_app.validation import measuring

    measuring.measure_references(run.synthetic, progress)
