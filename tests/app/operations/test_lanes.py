import pytest

from clinic_app.jobs import registry
from clinic_app.jobs.models import Lane, Priority
from clinic_app.jobs.runner import Runner
from clinic_app.jobs.services import enqueue


@pytest.fixture
def batches(monkeypatch):
    seen = []
    monkeypatch.setitem(registry.handlers, "probe", seen.append)
    return seen


def test_training_runs_one_job_at_a_time_and_occupies_no_other_worker(batches):
    enqueue("probe", {1: 0, 2: 0}, Priority.TRAINING)
    assert [lane for lane in Lane if Runner(lane).run_next_batch()] == [Lane.TRAINING]
    assert batches == [[1]]
