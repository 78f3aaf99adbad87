"""Asking for the reader to be retrained or measured."""

from clinic_app.accounts.models import User
from clinic_app.core.errors import Refusal
from clinic_app.registry.models import Kind, ModelVersion, TrainingRun
from clinic_app.registry.runs import start_run
from clinic_app.registry.selectors import active_version
from clinic_app.validation.basis import basis_of
from clinic_app.validation.selectors import measurement_of, system_of

RETRAIN, MEASURE, MEASURE_REFERENCES = "retrain_reader", "measure_reader", "measure_references"
QUICK, FULL = "quick", "full"
METHODS = {QUICK: "Quick update", FULL: "Full fine-tune"}


def request_retraining(*, actor: User, method: str) -> TrainingRun:
    """Whether the extra is there is left to the worker, which may be on another machine."""
    about = {"kind": Kind.READER, "job": RETRAIN, "title": f"{METHODS[method]} of the reader"}
    return start_run(actor=actor, synthetic=actor.synthetic, **about, method=method)


def request_measuring(
    *, actor: User | None, synthetic: bool, version: ModelVersion | None, wanted: str = ""
) -> TrainingRun:
    """Of this version, where None is the shipped reader, and of the one in use."""
    about = {"kind": Kind.READER, "job": MEASURE, "title": "Measuring the reader"}
    return start_run(actor=actor, synthetic=synthetic, **about, version=version and version.pk, wanted=wanted)


def request_references(*, actor: User) -> TrainingRun:
    if not basis_of(actor.synthetic).project:
        raise Refusal("There is no frozen test set to measure them on.")
    about = {"kind": Kind.READER, "job": MEASURE_REFERENCES, "title": "Training and measuring the references"}
    return start_run(actor=actor, synthetic=actor.synthetic, **about)


def request_due_measuring() -> None:
    """Keeps the figures of the reader in use current. What failed or was cancelled waits to be asked for."""
    for synthetic in (False, True):
        basis, version = basis_of(synthetic), active_version(Kind.READER, synthetic)
        if not basis.project or measurement_of(version, basis):
            continue
        wanted = f"{system_of(version)} {basis.key}"
        runs = TrainingRun.objects.filter(synthetic=synthetic, job=MEASURE)
        tried = runs.filter(options__wanted=wanted).exclude(state=TrainingRun.State.FINISHED)
        if not (runs.filter(finished_at=None) | tried).exists():
            request_measuring(actor=None, synthetic=synthetic, version=version, wanted=wanted)
