"""An empty clinic's first day, and what happens when processes and sessions end."""

import signal
import socket
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.builders import PASSWORD
from tests.journeys.live import free_port, kill, wait_for
from tests.journeys.screens import sign_in

CLINIC = "team = make_team('North'); patient = make_patient(team)\n"


def test_from_an_empty_clinic_to_a_note_read_once_when_the_worker_returns(site, page):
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


def test_every_note_is_read_once_though_its_worker_is_killed_in_mid_batch(site):
    site.manage("migrate")
    worker = site.spawn("worker")
    site.run(f"""{CLINIC}
import os, time
from clinic_app.records.notes import add_notes
texts = [" ".join(f"Reports low mood on day {{n}}{{m}}." for m in range(40)) for n in range(150)]
add_notes(actor=None, drafts=[(Note(patient=patient, date=days_ago(30)), text) for text in texts])
while not Job.objects.filter(attempts=1).exists():
    time.sleep(0.01)
os.kill({worker.pid}, 9)
    """)
    kill(worker)
    site.spawn("worker"), site.spawn("worker")
    wait_for(lambda: site.run("result = not Job.objects.exists()"))
    readings, findings, distinct = site.run("""
        rows = list(Finding.objects.values_list("note", "code", "start"))
        result = Reading.objects.count(), len(rows), len(set(rows))
    """)
    assert (readings, findings) == (150, distinct)


def test_a_note_is_saved_while_the_broker_is_down(site):
    site.env["CELERY_BROKER_URL"] = f"redis://127.0.0.1:{free_port()}/0"
    site.manage("migrate")
    assert (
        site.run(f"{CLINIC}write_note(patient, 'Low mood.', read=False); result = Job.objects.count()") == 1
    )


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
