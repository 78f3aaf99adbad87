"""Signing in, emergency access and its review, idle sign-out, merging and erasure, on a real clinic."""

import json
import stat

from playwright.sync_api import expect

from tests.identity_provider import CLIENT_ID, CLIENT_SECRET, identity_provider
from tests.journeys.screens import assert_accessible, picture, sign_in

CLINIC = """
    north, south = make_team("North"), make_team("South")
    make_user("administrator", username="manager")
    for number in ("0041", "0077"):
        patient = make_patient(north, number=number, family_name="Okafor", given_name="Zebedee")
        write_note(patient, "Zebedee is well.", read=False)
"""
NOTE = "An hour of careful writing."


def test_from_single_sign_on_and_an_emergency_to_an_erasure(site, page):
    with identity_provider(sub="1", preferred_username="south-duty", amr=["mfa"]) as provider:
        names = {"ISSUER": provider.issuer, "CLIENT_ID": CLIENT_ID, "CLIENT_SECRET": CLIENT_SECRET}
        site.env |= {f"MINDCHART_OIDC_{name}": value for name, value in names.items()}
        site.start("--no-demo").run(CLINIC)
        page.clock.install()
        page.goto(site.url)
        assert_accessible(page)
        page.get_by_role("link", name="organisation's sign-in").click()
        open_in_an_emergency(page)
        leave_a_note_half_written(site, page)
    page.get_by_role("button", name="End it now").click()
    page.get_by_role("button", name="Sign out").click()

    sign_in(page, site, "manager")
    review_the_emergency(page)
    merge_and_erase(page)
    files = [path for path in (site.folder / "home").rglob("*") if path.is_file()]
    assert [path.name for path in files if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)] == []
    assert [path.name for path in [*files, site.log] if b"zebedee" in path.read_bytes().lower()] == []
    assert json.loads(site.manage("verify_audit").stdout)["problems"] == []


def open_in_an_emergency(page):
    page.get_by_label("Search").fill("Okafor")
    page.get_by_role("button", name="Search").click()
    expect(page.get_by_text("None of your teams' patients matches")).to_be_visible()
    assert "okafor" not in page.url.lower()
    page.get_by_role("link", name="Emergency access").click()
    page.get_by_label("Record number or family name").fill("0041")
    page.get_by_label("Date of birth").fill("1970-05-17")
    page.get_by_label("Why you need").fill("In the emergency department overnight; own team is closed.")
    assert_accessible(page)
    page.get_by_role("button", name="Open the record").click()
    expect(page.get_by_text("Emergency access until")).to_be_visible()


def leave_a_note_half_written(site, page):
    page.get_by_role("link", name="New note").click()
    text = page.get_by_label("Note", exact=True)
    text.fill(NOTE)
    site.run("""
        from django.contrib.sessions.backends.db import SessionStore
        session = SessionStore(Session.objects.get().pk)
        session["active_at"] -= 3600
        session.save()
    """)
    page.clock.fast_forward("15:00")
    expect(page.get_by_text("You have been signed out")).to_be_visible()
    page.keyboard.press("Escape")
    expect(text).to_be_hidden()
    expect(page.get_by_text("OKAFOR")).to_be_hidden()
    assert_accessible(page)
    assert "careful" not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    with page.context.expect_page() as tab:
        page.get_by_role("link", name="Sign in again").click()
    tab.value.get_by_role("link", name="organisation's sign-in").click()
    expect(text).to_be_visible()
    page.get_by_role("button", name="Save note").click()
    expect(page.locator("#note-text")).to_have_text(NOTE)
    tab.value.close()


def review_the_emergency(page):
    page.get_by_role("link", name="1 use of emergency access to review").click()
    assert_accessible(page)
    page.get_by_role("button", name="Justified", exact=True).click()
    page.get_by_role("link", name="What they saw").click()
    expect(page.locator("#summary")).to_contain_text("South-duty")
    assert_accessible(page)
    picture(page, "audit")
    page.get_by_role("link", name="Is the log intact?").click()
    page.get_by_role("button", name="Check now").click()
    expect(page.get_by_text("matched their seals")).to_be_visible()
    assert_accessible(page)


def merge_and_erase(page):
    page.get_by_role("link", name="Patient records").click()
    page.get_by_label("Record number").fill("0041")
    page.get_by_role("button", name="Find").click()
    page.get_by_role("link", name="Compare").click()
    page.get_by_label("one person").check()
    assert_accessible(page)
    page.get_by_role("button", name="Merge").click()
    expect(page.get_by_text("was merged on")).to_be_visible()
    page.get_by_role("link", name="Restrict it").click()
    page.get_by_label("North-duty").check()
    assert_accessible(page)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Restricted", exact=True)).to_be_visible()
    page.get_by_role("link", name="Erase the patient").click()
    page.get_by_label("Ground").select_option("request")
    page.get_by_label("Type the record number").fill("0041")
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_text("Erased:")).to_be_visible()
    assert_accessible(page)
