"""An analyst brings a caseload in, and a clinician meets it."""

import json
import zipfile
from datetime import timedelta
from inspect import cleandoc

from django.utils import timezone
from playwright.sync_api import expect

from tests.journeys.live import kill, wait_for
from tests.journeys.screens import assert_accessible, picture, sign_in

STAFF = 'make_team("North"); make_user("administrator", username="analyst")'
LAST_WEEK = timezone.localdate() - timedelta(7)
EXTRACT = {
    "caseload.csv": "Case;Surname;Forename;Born\n0071;Okafor;Zoë;05/03/1970\n0082;Reyes;Tom;02/11/1981\n",
    "visits.csv": f"""
        visit_id,MRN,start,kind,gaf,room
        v1,0071,{LAST_WEEK},clinic,45,B
        v2,0082,{LAST_WEEK},home,140,
    """,
    "diagnoses.csv": "MRN,date,code\n0071,2024-01-15,F32.1\n0082,2024-01-15,I10\n",
    "medications.csv": "MRN,drug,start\n0071,Sertraline 100 mg,2024-01-15\n",
    "letters/manifest.csv": f"""
        MRN,date,file
        0071,{LAST_WEEK},1.html
        0082,{LAST_WEEK},2.png
        71,{LAST_WEEK},1.html
    """,
    "letters/1.html": "<p>Low mood for a month. Reports suicidal ideation.</p>",
    "letters/2.png": "a scan",
}


def upload(page, path):
    page.get_by_role("link", name="Imports", exact=True).click()
    page.get_by_role("link", name="New import").click()
    page.get_by_label("Files", exact=True).set_input_files(path)
    page.get_by_label("Team", exact=True).fill("North")
    check(page, "new")
    page.get_by_role("button", name="Check the files").click()


def press(page, name, *, until):
    page.get_by_role("button", name=name, exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(until)


def check(page, name):
    """Accessible, and no wider than a phone."""
    assert_accessible(page)
    desktop = page.viewport_size
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.querySelector('main').scrollWidth") <= 400, name
    page.set_viewport_size(desktop)


def test_upload_map_preview_import_hold_and_undo(site, page, tmp_path):
    site.start("--no-demo").run(STAFF)
    with zipfile.ZipFile(tmp_path / "extract.zip", "w") as archive:
        for name, text in EXTRACT.items():
            archive.writestr(name, cleandoc(text).encode("cp1252"))
    sign_in(page, site, "analyst")
    upload(page, tmp_path / "extract.zip")

    expect(page.get_by_text("has no column for")).to_be_visible()
    check(page, "question")
    page.get_by_role("link", name="Columns and dates of extract.zip/caseload.csv").click()
    page.wait_for_load_state()
    for table in ("Visits", "Patients"):
        page.get_by_label("This file holds").select_option(table)
        expect(page.locator("#mapping h2")).to_have_text(table)
    expect(page.get_by_label("Family name")).to_have_value("Surname")
    page.get_by_label("Patient id").select_option("Case")
    press(page, "Save and check again", until="Needs an answer")
    expect(page.get_by_text("05/03/1970 on line 2 could be day first or month first")).to_be_visible()
    page.get_by_role("link", name="Columns and dates of extract.zip/caseload.csv").click()
    page.get_by_label("Date order").select_option("dmy")
    check(page, "columns")
    press(page, "Save and check again", until="Checked, not imported")

    expect(page.locator("#counts").get_by_role("row", name="Patients")).to_have_text("Patients200")
    expect(page.locator("#problems")).to_contain_text("Check for lost leading zeros")
    check(page, "preview")
    picture(page, "import")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download them").click()
    assert "extract.zip/visits.csv,3," in download.value.path().read_text()
    press(page, "Import", until="Imported")
    first_import = page.url

    (tmp_path / "nightly.csv").write_text("Case;Surname;Forename;Born\n0082;Brandt;Max;09/08/1999\n")
    upload(page, tmp_path / "nightly.csv")
    press(page, "Import", until="Imported")
    page.get_by_role("link", name="Review the held patients").click()
    check(page, "overview")
    page.get_by_role("link", name="Review").click()
    expect(page.get_by_role("row", name="Date of birth")).to_contain_text("2 Nov 19819 Aug 1999")
    check(page, "hold")
    press(page, "Discard the rows", until="Imports")
    page.get_by_role("link", name="Diagnosis groups").click()
    check(page, "groups")

    page.get_by_role("button", name="Sign out").click()
    wait_for(lambda: site.run("from clinic_app.jobs.models import Job; result = not Job.objects.exists()"))
    sign_in(page, site, "north-duty")
    expect(page.get_by_text("The feed from Main record system is late")).to_be_visible()
    expect(page.locator("#alerts")).to_contain_text("OKAFOR, Zoë")
    expect(page.get_by_role("row", name="REYES")).to_contain_text("not read", ignore_case=True)
    check(page, "home")
    page.get_by_role("row", name="OKAFOR").get_by_role("link").first.click()
    expect(page.get_by_text("is late")).to_be_visible()
    page.get_by_role("link", name="Record", exact=True).click()
    expect(page.locator("#medications")).to_contain_text("Sertraline 100 mg")
    check(page, "record")

    page.get_by_role("button", name="Sign out").click()
    sign_in(page, site, "analyst")
    page.goto(first_import)
    page.get_by_role("link", name="Undo this import").click()
    press(page, "Undo the import", until="Undone")
    assert site.run("result = Patient.objects.filter(in_error=False).count()") == 0


def test_an_import_outlives_its_worker_and_the_command_then_finds_nothing_new(site, tmp_path):
    notes, extract = 10_000, tmp_path / "extract"
    extract.mkdir()
    (extract / "patients.csv").write_text("patient_id\n" + "".join(f"p{n}\n" for n in range(100)))
    rows = "".join(f"n{n},p{n % 100},2020-01-01,Low mood.\n" for n in range(notes))
    (extract / "notes.csv").write_text(f"note_id,patient_id,date,text\n{rows}")
    assert site.manage("migrate").returncode == 0
    worker = site.spawn("worker", "--lane=long")
    stored_when_killed = site.run(f"""
        import os, time
        from pathlib import Path
        from clinic_app.exchange.services import *
        queue(import_paths(options=Options(team="North"), paths=[Path("{extract}")]))
        deadline = time.monotonic() + 120
        while not Note.objects.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        os.kill({worker.pid}, 9)
        result = Note.objects.count()
    """)
    kill(worker)
    assert 0 < stored_when_killed < notes

    site.spawn("worker", "--lane=long")
    done = "from clinic_app.exchange.models import Import; result = Import.objects.get().state == 'done'"
    wait_for(lambda: site.run(done))
    printed = json.loads(site.manage("import_records", extract, "--team=North").stdout)
    assert printed["notes"] == {"created": 0, "updated": 0, "unchanged": notes}
    assert site.run("result = Note.objects.count()") == notes
