"""The engine is imported only when there is work for it, so that workers start quickly and stay small."""

from datetime import timedelta

from clinic_app.crisis.selectors import FREEZE, TRAIN
from clinic_app.crisis.services import request_due_lists
from clinic_app.crisis.store import request_due_training
from clinic_app.jobs.registry import handles


@handles("crisis_work_due", every=timedelta(seconds=15))
def request_what_is_due(_: list[int]) -> None:
    request_due_lists()
    request_due_training()


@handles(FREEZE)
def freeze(sites: list[int]) -> None:
    """The subject is 1 for the demo and 0 for the real clinic."""
    from clinic_app.crisis.freezing import freeze_requested

    for synthetic in sites:
        freeze_requested(bool(synthetic))


@handles(TRAIN)
def train(evaluation_ids: list[int]) -> None:
    from clinic_app.crisis.training import evaluate

    for evaluation_id in evaluation_ids:
        evaluate(evaluation_id)
