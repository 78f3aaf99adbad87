"""An empty clinic's first day, and what happens when processes and sessions end."""

import signal
import socket
import subprocess
import sys
import time
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.builders import PASSWORD
from tests.faults import trials
from tests.faults.clinic import Clinic
from tests.faults.servers import Postgres, Redis, needs_servers
from tests.journeys.live import EMBEDDED, MANAGE, ROOT, Site, free_port
from tests.journeys.screens import sign_in

CLINIC = "team = make_team('North'); patient = make_patient(team)\n"


@pytest.fixture
def first_day(tmp_path):
    with Site(tmp_path, migrated=False) as site:
        yield site


def test_from_an_empty_clinic_to_a_note_read_once_when_the_worker_returns(first_day, page):
    site = first_day
    username, temporary = site.start("--no-demo", "--workers=0").credentials

    def choose_password(old):
        page.get_by_label("Old password").fill(old)
        for label in ("New password", "New password confirmation"):
            page.get_by_label(label, exact=True).fill(PASSWORD)
        page.get_by_role("button", name="Save").click()

    sign_in(page, site, username, temporary)
    choose_password(temporary)
    page.get_by_role("link", name="add a team").click()
    page.get_by_label("Name").fill("North")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Users").click()
    page.get_by_role("link", name="New user").click()
    page.get_by_label("Username").fill("nurse")
    page.get_by_label("Full name").fill("Ward nurse")
    page.get_by_label("Clinician", exact=True).check()
    page.get_by_label("North").check()
    page.get_by_role("button", name="Save").click()
    temporary = page.locator("#password").inner_text()
    page.get_by_role("button", name="Sign out").click()

    sign_in(page, site, "nurse", temporary)
    choose_password(temporary)
    expect(page.get_by_text("Your teams have no current patients")).to_be_visible()
    expect(page.get_by_text("Synthetic")).to_have_count(0)
    page.get_by_role("link", name="New patient").click()
    page.get_by_label("Record number").fill("0001")
    page.get_by_label("Family name").fill("Sample")
    page.get_by_label("Date of birth").fill("1950-02-03")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="New note").click()
    page.get_by_label("Note", exact=True).fill("Reports suicidal ideation.")
    page.get_by_role("button", name="Save note").click()

    expect(page.get_by_text("Saved, and waiting to be read")).to_be_visible()
    expect(page.get_by_text("act on any risk in it yourself")).to_be_visible()
    site.spawn("worker")
    expect(page.locator("mark")).to_contain_text("suicidal")
    expect(page.get_by_text("Notes are not being read")).to_have_count(0)
    assert site.run("result = [each.objects.count() for each in (Reading, Finding, Disclosure)]") == [1, 1, 1]


def test_typed_text_survives_the_end_of_a_session_and_of_the_server(site, page):
    site.start("--no-demo", "--workers=0").run(CLINIC)
    sign_in(page, site, "north-duty")
    page.goto(f"{site.url}/patients/1/notes/new/")
    text, save = page.get_by_label("Note", exact=True), page.get_by_role("button", name="Save note")
    text.fill("An hour of careful writing.")

    site.run("Session.objects.all().delete()")
    save.click()
    expect(page.get_by_text("You are signed out")).to_be_visible()
    sign_in(page.context.new_page(), site, "north-duty")

    expect(save).to_be_visible()
    page.context.set_offline(True)
    save.click()
    expect(page.get_by_text("cannot be reached")).to_be_visible()
    page.context.set_offline(False)
    save.click()
    expect(page.locator("#note-text")).to_have_text("An hour of careful writing.")


def test_going_back_to_a_form_cannot_overwrite_a_colleagues_edit(site, page):
    site.start("--no-demo", "--workers=0").run(f"{CLINIC}write_note(patient, 'First.', read=False)")
    sign_in(page, site, "north-duty")
    for tab, text in ((page, "Mine."), (page.context.new_page(), "A colleague's.")):
        tab.goto(f"{site.url}/patients/1/notes/1/edit/")
        tab.get_by_label("Note", exact=True).fill(text)
        tab.get_by_role("button", name="Save note").click()
        expect(tab.locator("#note-text")).to_have_text(text)
    page.go_back()
    page.get_by_role("button", name="Save note").click()
    expect(page.get_by_text("was changed after you opened it")).to_be_visible()


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    with Clinic(tmp_path_factory.mktemp("embedded"), **EMBEDDED) as clinic:
        yield clinic.open()


def test_ten_writers_at_once_on_the_embedded_default_meet_no_error(embedded):
    trials.many_writers(embedded, rounds=1)


@pytest.mark.skipif(sys.platform != "linux", reason="It sets the limits of other processes.")
def test_a_full_disk_is_named_and_loses_nothing(embedded):
    trials.full_disk(embedded, trials.no_file_may_grow(embedded), seconds_full=0)


def test_a_corrupt_model_reads_no_note_and_everyone_is_told(embedded):
    trials.corrupt_site_model(embedded, seconds_corrupt=0)


def test_every_note_is_read_once_though_workers_are_killed_in_mid_import_and_mid_batch(embedded):
    trials.killed_workers(embedded, times=1, rows=4500, wait_for_leases=False)


@needs_servers
def test_nothing_is_lost_or_doubled_as_postgres_restarts_redis_empties_and_two_beats_run(tmp_path):
    with (
        Postgres() as postgres,
        Redis() as redis,
        Clinic(tmp_path, DATABASE_URL=postgres.url, CELERY_BROKER_URL=redis.url) as clinic,
    ):
        clinic.open(lanes=["notes", "long", "long"])
        opened_at = time.monotonic()
        trials.restarted_postgres(clinic, postgres, times=1, seconds_down=0)
        trials.emptied_redis(clinic, redis, times=2)
        trials.two_beats(clinic, since=opened_at, intervals=1)


def test_unsafe_settings_stop_a_real_clinic_however_it_is_served(embedded):
    unsafe = embedded.env | {"MINDCHART_URL": "http://clinic.test"}
    port = f"--port={free_port()}"
    for command in (
        [*MANAGE, "start", port],
        [*MANAGE, "serve", port],
        [sys.executable, "-m", "clinic_app.config.wsgi"],
    ):
        refusal = subprocess.run(command, env=unsafe, cwd=ROOT, capture_output=True, text=True, timeout=120)
        assert refusal.returncode == 1
        assert "Unsafe for a real clinic: MINDCHART_URL must begin with https" in refusal.stderr


def test_ctrl_c_stops_everything_and_a_taken_port_is_named(site):
    port = urlsplit(site.start("--no-demo").url).port
    refusal = site.manage("start", f"--port={port}")
    assert refusal.returncode == 1
    assert refusal.stderr.count("\n") == 1
    assert f"Port {port} is in use" in refusal.stderr

    site.process.send_signal(signal.SIGINT)
    assert site.process.wait(30) == 0
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))
    assert "Traceback" not in site.log.read_text()
