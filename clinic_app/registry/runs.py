"""Training in the background, with progress that anyone can see and a way to stop it."""

import logging
from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.errors import Refusal
from clinic_app.core.outages import outage_behind
from clinic_app.jobs.models import Job, Priority
from clinic_app.jobs.registry import handles
from clinic_app.jobs.services import enqueue
from clinic_app.registry.models import ModelVersion, TrainingRun

State = TrainingRun.State
# Takes the step in words and the share done, 0 to 1. Raises Cancelled once the run has been cancelled.
Progress = Callable[[str, float], None]
Trainer = Callable[[TrainingRun, Progress], ModelVersion | None]

logger = logging.getLogger(__name__)


class Cancelled(Exception):
    pass


@transaction.atomic
def start_run(
    *, actor: User | None, synthetic: bool, kind: str, job: str, title: str, **options: Any
) -> TrainingRun:
    close_abandoned()
    new = {"kind": kind, "title": title, "options": options, "requested_by": actor}
    run, is_new = TrainingRun.objects.get_or_create(
        job=job, synthetic=synthetic, finished_at=None, defaults=new
    )
    if not is_new:
        raise Refusal(f"“{run.title}” is under way. Wait for it to finish, or cancel it.")
    enqueue(job, {run.pk: 0}, Priority.TRAINING)
    audit.record_for_clinic(actor, Event.TRAINING_STARTED, synthetic=synthetic, model=kind, run_id=run.pk)
    return run


@transaction.atomic
def cancel_run(*, actor: User, run: TrainingRun) -> None:
    if not close(run, State.CANCELLED):
        raise Refusal("This has already ended.")
    audit.record(actor, Event.TRAINING_CANCELLED, model=run.kind, run_id=run.pk)


def runs_of(synthetic: bool) -> QuerySet[TrainingRun]:
    close_abandoned()
    runs = TrainingRun.objects.filter(synthetic=synthetic)
    return runs.select_related("version", "requested_by").order_by("-pk")


def close_abandoned() -> None:
    """A run whose worker died at every attempt could not say so itself."""
    for run in TrainingRun.objects.filter(finished_at=None):
        failed = Job.objects.filter(kind=run.job, subject_id=run.pk, failed=True)
        if failed.exists():
            close(run, State.FAILED, explanation="The worker stopped each time. It may need more memory.")
            failed.delete()


def trains(job: str) -> Callable[[Trainer], Trainer]:
    """Registers the handler of runs started with this `job`. A Refusal that it raises is shown as it is."""

    def register(trainer: Trainer) -> Trainer:
        @handles(job)
        def handle(run_ids: list[int]) -> None:
            for run in TrainingRun.objects.filter(pk__in=run_ids, finished_at=None):
                carry_out(run, trainer)

        return trainer

    return register


def carry_out(run: TrainingRun, trainer: Trainer) -> None:
    def progress(step: str, share: float) -> None:
        if not unfinished(run).update(state=State.RUNNING, step=step[:200], percent_done=int(100 * share)):
            raise Cancelled

    try:
        progress("Starting", 0)
        version = trainer(run, progress)
    except Cancelled:
        pass
    except Refusal as refusal:
        close(run, State.FAILED, explanation=str(refusal))
    except Exception as error:
        if outage_behind(error):
            raise  # Not the run's fault: its job waits, and is tried again.
        logger.error("Training run %s failed", run.pk, exc_info=error)
        close(run, State.FAILED, explanation=f"It stopped with {type(error).__name__}. See the worker's log.")
    else:
        with transaction.atomic():
            close(run, State.FINISHED, version=version, percent_done=100)
            if version:
                detail = {"model": run.kind, "version": version.name}
                audit.record_for_clinic(
                    run.requested_by, Event.MODEL_TRAINED, synthetic=run.synthetic, **detail
                )


def part_of(progress: Progress, start: float, end: float, heading: str = "") -> Progress:
    """The progress of one stage, which fills the bar from `start` to `end`."""
    return lambda step, share: progress(
        f"{heading}. {step}" if heading else step, start + share * (end - start)
    )


def share_first(progress: Progress) -> Callable[[float, str], None]:
    """As the engine calls it."""
    return lambda share, step: progress(step, share)


def close(run: TrainingRun, state: str, **fields: Any) -> bool:
    return bool(unfinished(run).update(state=state, finished_at=timezone.now(), **fields))


def unfinished(run: TrainingRun) -> QuerySet[TrainingRun]:
    return TrainingRun.objects.filter(pk=run.pk, finished_at=None)
