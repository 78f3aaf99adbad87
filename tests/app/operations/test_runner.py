"""Lanes, outages and recurring jobs. tests/journeys/test_faults.py has them with real processes."""

import errno
from datetime import timedelta
from itertools import count
from types import SimpleNamespace

import pytest
from django.db import DataError, OperationalError, connection, transaction
from django.utils import timezone

from clinic_app.core.outages import NO_ROOM, Outage, outage_behind
from clinic_app.jobs import registry
from clinic_app.jobs.models import Job, Lane, Priority, Tick
from clinic_app.jobs.runner import BATCH_SECONDS, BATCH_SIZE, MAX_ATTEMPTS, Runner, claim_batch
from clinic_app.jobs.selectors import workers_stalled
from clinic_app.jobs.services import enqueue, enqueue_recurring, forgive_attempts
from tests.builders import let_time_pass, run_jobs


def test_training_runs_one_job_at_a_time_and_occupies_no_other_worker(batches):
    enqueue("probe", {1: 0, 2: 0}, Priority.TRAINING)
    assert [lane for lane in Lane if Runner(lane).run_next_batch()] == [Lane.TRAINING]
    assert batches == [[1]]


def test_batches_shrink_where_work_is_slow_so_that_a_typed_note_waits_no_longer(batches, monkeypatch):
    clock = count(step=3 * BATCH_SECONDS)
    monkeypatch.setattr("clinic_app.jobs.runner.time", SimpleNamespace(perf_counter=lambda: next(clock)))
    enqueue("probe", dict.fromkeys(range(20), BATCH_SIZE // 10), Priority.BACKLOG)
    runner = Runner(Lane.NOTES)
    runner.run_next_batch(), runner.run_next_batch()
    assert list(map(len, batches)) == [10, 3]


@pytest.mark.parametrize(
    ("error", "words"),
    [(OSError(errno.ENOSPC, "No space"), NO_ROOM), (Outage("A model is damaged."), "A model is damaged")],
)
def test_an_outage_costs_a_job_no_attempt_and_warns_clinicians(batches, monkeypatch, browser, error, words):
    def broken(_):
        raise error

    enqueue("probe", {1: 0, 2: 0}, Priority.BACKLOG)
    with monkeypatch.context() as patch:
        patch.setitem(registry.handlers, "probe", broken)
        for _ in range(2 * MAX_ATTEMPTS):
            let_time_pass()
            run_jobs()
    assert set(Job.objects.values_list("attempts", "failed", "outage")) == {(0, False, words)}
    assert "Notes are not being read" in browser.get("/").text
    let_time_pass()
    run_jobs()
    assert (batches, workers_stalled()) == ([[1, 2]], False)


def test_a_query_that_the_database_refuses_is_not_an_outage():
    too_large = "SELECT abs(-9223372036854775807 - 1)"
    with pytest.raises((OperationalError, DataError)) as refusal, transaction.atomic():
        connection.cursor().execute(too_large)
    assert outage_behind(refusal.value) == ""


def test_a_job_that_gets_further_each_time_outlives_any_number_of_workers(batches):
    enqueue("probe", {1: 0}, Priority.LONG)
    for _ in range(2 * MAX_ATTEMPTS):
        claim_batch(Lane.LONG)
        forgive_attempts("probe", 1)
        let_time_pass()
    run_jobs()
    assert batches == [[1]]


def test_a_recurring_job_runs_once_an_interval_however_many_beats_ask(batches):
    hour = timedelta(hours=1)
    for _ in range(2):
        for _beat in range(3):
            enqueue_recurring("probe", hour)
            run_jobs()
        Tick.objects.update(at=timezone.now() - hour)
    assert batches == [[0], [0]]
