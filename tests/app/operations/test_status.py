"""What operators and their monitoring see."""

from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from clinic_app.audit.models import AuditEntry, Event
from clinic_app.jobs import presence
from clinic_app.jobs.models import Job, Lane, Priority, Worker
from clinic_app.jobs.services import enqueue
from clinic_app.operations import status
from clinic_app.registry.models import Activation, Kind
from clinic_app.registry.services import register
from tests.builders import signed_in, write_note

TOKEN = "0123456789abcdef" * 2
MONITORED = ["/metrics", "/healthz/details"]


@pytest.fixture(autouse=True)
def any_room_will_do(monkeypatch, settings, tmp_path):
    monkeypatch.setattr(status, "LITTLE_ROOM_BYTES", 0)
    settings.MEDIA_ROOT = tmp_path / "files"
    settings.MEDIA_ROOT.mkdir(mode=0o700)


@pytest.fixture
def monitor(settings):
    settings.METRICS_TOKEN = TOKEN
    return Client(headers={"authorization": f"Bearer {TOKEN}"})


@pytest.fixture
def workers(monkeypatch):
    for lane in (Lane.NOTES, Lane.LONG):
        monkeypatch.setattr(presence, "own_name", lambda lane=lane: f"ward-{lane}")
        presence.leave_card()
        presence.report(lane)


def doctor():
    printed = StringIO()
    try:
        call_command("doctor", stdout=printed)
    except CommandError as error:
        return str(error), printed.getvalue()
    return None, printed.getvalue()


@pytest.mark.parametrize("url", MONITORED)
def test_only_the_token_or_an_administrator_reads_the_figures(url, settings, workers, administrator, browser):
    def answer_to(token):
        return Client().get(url, headers={"authorization": f"Bearer {token}"}).status_code

    assert [answer_to(""), answer_to(TOKEN)] == [401, 401]
    settings.METRICS_TOKEN = TOKEN
    assert [answer_to(""), answer_to(TOKEN + "é"), answer_to(TOKEN)] == [401, 401, 200]
    assert [each.get(url).status_code for each in (Client(), browser, signed_in(administrator))] == [
        302,
        403,
        200,
    ]


def test_metrics_give_queue_age_failures_and_rate_and_nothing_of_a_patient(monitor, workers, patient):
    for _ in range(status.RATE_MINUTES):
        write_note(patient, "Low mood.")
    write_note(patient, "Waiting.", read=False)
    Job.objects.update(created_at=timezone.now() - timedelta(seconds=90))
    Job.objects.create(kind="probe", subject_id=1, priority=Priority.LONG, failed=True)

    text = monitor.get("/metrics").text
    figures = dict(line.removeprefix("mindchart_").split() for line in text.splitlines() if line[0] != "#")
    assert 90 <= int(figures['queue_age_seconds{lane="notes",priority="interactive"}']) < 150
    assert figures['jobs_waiting{lane="notes",priority="interactive"}'] == "1"
    assert figures['jobs_failed{lane="long",priority="long"}'] == "1"
    assert figures['jobs_per_minute{lane="notes"}'] == figures['workers{lane="long"}'] == "1"
    assert not any(
        word in text + monitor.get("/healthz/details").text for word in ("Okafor", patient.number, "mood")
    )


def test_health_is_degraded_while_a_lane_has_no_worker_or_the_disk_is_nearly_full(
    monitor, workers, monkeypatch
):
    assert monitor.get("/healthz/details").json()["status"] == "ok"
    Worker.objects.filter(lane=Lane.LONG).update(seen_at=timezone.now() - presence.GONE_AFTER)
    monkeypatch.setattr(status, "LITTLE_ROOM_BYTES", 1 << 62)
    response = monitor.get("/healthz/details")
    assert response.status_code == 503
    no_worker, no_room = response.json()["troubles"]
    assert ("--lane long" in no_worker, "nearly full" in no_room) == (True, True)


def test_the_console_retries_one_failed_job_or_all(administrator):
    enqueue("advance_import", {1: 0, 2: 0, 3: 0}, Priority.LONG)
    Job.objects.update(failed=True, attempts=4, error="MemoryError")
    console, url = signed_in(administrator), reverse("jobs")
    assert all(words in console.get(url).text for words in ("Advance import 2", "MemoryError"))
    for nonsense in ("", "x", "9" * 5000):
        console.post(url, {"job": nonsense})
    console.post(url, {"job": Job.objects.get(subject_id=2).pk})
    assert [job.subject_id for job in Job.objects.filter(failed=False)] == [2]
    console.post(url)
    assert "No job has failed" in console.get(url).text
    retries = AuditEntry.objects.filter(event=Event.JOBS_RETRIED).order_by("pk")
    assert [each.detail["count"] for each in retries] == [0, 0, 0, 1, 2]


def test_doctor_passes_a_sound_site_and_finds_a_worker_with_other_storage_or_key(workers):
    assert doctor()[0] is None
    presence.card_of("ward-notes").unlink()
    presence.card_of("ward-long").write_text("another")
    refusal, printed = doctor()
    assert refusal == "These need attention: workers."
    assert all(variable in printed for variable in ("MINDCHART_FILES", "MINDCHART_SECRET_KEY"))


def test_doctor_fails_a_damaged_model_only_if_it_is_in_use(workers, settings):
    version = register(Kind.CRISIS, {"model.json": b"{}"}, synthetic=False, method="A test")
    (settings.MEDIA_ROOT / "models" / version.sha256).write_text("damaged")
    refusal, printed = doctor()
    assert (refusal, "It is not in use" in printed) == (None, True)
    Activation.objects.create(kind=Kind.CRISIS, synthetic=False, number=1, version=version)
    assert doctor()[0] == "These need attention: models."
