from django.urls import reverse

from clinic_app.analysis.active import active_reader
from clinic_app.analysis.models import Reading
from clinic_app.analysis.reading import read_notes
from clinic_app.analysis.selectors import progress_of
from clinic_app.jobs import runner
from clinic_app.jobs.models import Job, Lane, Priority
from clinic_app.jobs.selectors import workers_stalled
from clinic_app.jobs.services import enqueue
from clinic_app.records.models import Note
from clinic_app.records.notes import add_notes, edit_note
from tests.builders import days_ago, let_time_pass, run_jobs, signed_in, write_note


def test_typed_work_goes_first_and_batches_are_bounded(batches):
    enqueue("probe", {1: runner.BATCH_SIZE - 1, 2: 1, 3: 1}, Priority.BACKLOG)
    enqueue("probe", {4: 1}, Priority.INTERACTIVE)
    run_jobs()
    assert batches == [[4], [1, 2], [3]]


def test_a_long_job_never_occupies_a_worker_that_reads_notes(batches):
    enqueue("probe", {1: 0}, Priority.LONG)
    assert not runner.Runner(Lane.NOTES).run_next_batch()
    assert runner.Runner(Lane.LONG).run_next_batch()


def test_a_dead_workers_jobs_are_taken_over_one_by_one_when_the_lease_ends(batches):
    enqueue("probe", {1: 0, 2: 0}, Priority.BACKLOG)
    runner.claim_batch(Lane.NOTES)
    run_jobs()
    assert batches == []
    let_time_pass()
    run_jobs()
    assert batches == [[1], [2]]


def test_a_job_that_keeps_killing_its_worker_is_set_aside(batches):
    enqueue("probe", {1: 0}, Priority.BACKLOG)
    for _ in range(runner.MAX_ATTEMPTS):
        runner.claim_batch(Lane.NOTES)
        let_time_pass()
    run_jobs()
    assert (batches, Job.objects.get().failed) == ([], True)


def test_one_failing_note_holds_up_no_other_and_keeps_out_of_the_log(
    patient, administrator, monkeypatch, caplog
):
    texts = ["Low mood.", "A private matter.", "Denies SI."]
    read = active_reader(synthetic=False).read

    def fragile(batch, cohorts):
        if texts[1] in batch:
            raise ValueError(texts[1])
        return read(batch)

    add_notes(actor=None, drafts=[(Note(patient=patient, date=days_ago(0)), text) for text in texts])
    with monkeypatch.context() as patch:
        patch.setattr(active_reader(synthetic=False), "read", fragile)
        patch.setattr(caplog.handler, "formatter", runner.logger.root.handlers[0].formatter)
        for _ in range(runner.MAX_ATTEMPTS):
            run_jobs()
            assert Reading.objects.count() == 2
            let_time_pass()
    assert list(progress_of(Note.objects.order_by("pk")).values()) == ["read", "failed", "read"]
    assert "ValueError" in caplog.text
    assert "private" not in caplog.text + Job.objects.get().error

    signed_in(administrator).post(reverse("jobs"))
    run_jobs()
    assert Reading.objects.count() == 3


def test_a_job_that_runs_twice_reads_its_note_once(patient):
    note = write_note(patient, "Reports suicidal ideation.")
    before = (Reading.objects.get().read_at, note.findings.count(), note.disclosures.count())
    read_notes([note.pk])
    assert (Reading.objects.get().read_at, note.findings.count(), note.disclosures.count()) == before


def test_a_note_revised_while_it_is_being_read_ends_with_the_new_texts_findings(patient, monkeypatch):
    note, read = write_note(patient, "Denies SI.", read=False), active_reader(synthetic=False).read

    def interrupted(texts, cohorts):
        if texts == ["Denies SI."]:
            edit_note(actor=None, note=note, text="Affect is flat.", seen_version=1, fields=[])
        return read(texts)

    monkeypatch.setattr(active_reader(synthetic=False), "read", interrupted)
    run_jobs()
    assert [each.code for each in note.findings.all()] == ["affect.flat"]


def test_the_warning_shows_only_while_work_waits_unattended(browser, patient):
    write_note(patient, "Low mood.", read=False)
    assert not workers_stalled()
    let_time_pass()
    assert "Notes are not being read" in browser.get("/").text
    run_jobs()
    assert not workers_stalled()
