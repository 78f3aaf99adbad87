"""Getting records out, in Chromium: a workbook, a bundle, a printed summary, and the API from its browser."""

import io
import json

import openpyxl
from playwright.sync_api import expect
from pypdf import PdfReader

from tests.journeys.live import wait_for
from tests.journeys.screens import assert_accessible, picture, sign_in

CLINIC = """
    team = make_team("North")
    nurse = make_user("clinician", team, username="nurse")
    patient = make_patient(team, nurse, number="00417", given_name="Zoë")
    patient.diagnoses.create(date=days_ago(60), code="F33.2")
    patient.medications.create(name="Sertraline 100 mg daily", start=days_ago(60))
    for days in range(30, 200, 25):
        for kind in ("inpatient", "outpatient"):
            patient.visits.create(kind=kind, start=days_ago(days), end=days_ago(days - 3), cgi_s=4)
    write_note(patient, "A scanned letter.", days=70, read=False, has_no_text=True)
    write_note(patient, "Took an overdose last night intending to die.", days=55, read=False)
    write_note(patient, "Low mood. Affect is flat. Reports suicidal ideation. She fell at home.", read=False)
"""


def downloaded(page, role, name):
    with page.expect_download() as download:
        page.get_by_role(role, name=name, exact=True).click()
    return download.value.path().read_bytes()


def test_a_clinician_exports_prints_and_tries_the_api(page, site):
    site.start("--no-demo").run(CLINIC)
    wait_for(lambda: site.run("result = Summary.objects.count() == 3"))
    sign_in(page, site, "nurse")

    page.get_by_role("link", name="Export").click()
    assert_accessible(page)
    book = openpyxl.load_workbook(io.BytesIO(downloaded(page, "button", "Download")))
    header, *rows = book["note_vectors"].values
    shown = [header.index(name) for name in ("record_number", "status", "affect.flat")]
    assert [[row[at] for at in shown] for row in rows] == [
        ["00417", "unreadable", None],
        ["00417", "read", 0],
        ["00417", "read", 1],
    ]

    page.goto(site.url)
    page.get_by_role("link", name="SAMPLE, Zoë").first.click()
    page.get_by_role("link", name="Record", exact=True).click()
    page.get_by_role("main").get_by_role("link", name="Export").click()
    assert_accessible(page)
    bundle = json.loads(downloaded(page, "link", "Download the FHIR bundle"))
    assert bundle["entry"][0]["resource"]["identifier"][0]["value"] == "00417"

    page.get_by_role("link", name="Printable summary").click()
    expect(page.get_by_text("1 note has not been read")).to_be_visible()
    assert_accessible(page)
    picture(page, "summary")
    page.evaluate("() => { window.print = () => (document.body.dataset.printed = 'yes') }")
    page.get_by_role("button", name="Print").click()
    expect(page.locator("body")).to_have_attribute("data-printed", "yes")
    sheets = [sheet.extract_text() for sheet in PdfReader(io.BytesIO(page.pdf(format="A4"))).pages]
    assert len(sheets) > 1
    assert all("00417" in sheet and "Sign out" not in sheet for sheet in sheets)

    page.goto(f"{site.url}/account/")
    page.get_by_label("What it is for").fill("Trying the API")
    page.get_by_role("button", name="Create a token").click()
    token = page.locator("#secret").inner_text()
    page.get_by_role("link", name="Export").click()
    page.get_by_role("link", name="API", exact=True).click()
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".auth-container input").fill(token)
    page.locator(".auth-container").get_by_text("Authorize", exact=True).click()
    page.locator(".auth-container").get_by_text("Close").click()
    page.locator("#operations-patients-patients_list .opblock-summary-control").click()
    assert_accessible(page)
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"number": "00417"')
