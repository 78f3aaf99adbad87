"""Every page that the navigation leads to, for each role, on a phone."""

from playwright.sync_api import expect

from tests.journeys.screens import assert_accessible, sign_in

PHONE = {"width": 390, "height": 800}
CLINIC = """
    from tests.app.marker import full_record

    team = make_team("North")
    result = full_record(team, "Featherstonehaugh").ids
    for role in ("clinician", "expert", "researcher", "administrator"):
        make_user(role, team, username=role)
"""
UNDER_A_PATIENT = ["", "notes/{note_id}/", "alerts/{alert_id}/", "notes/new/", "symptoms/", "summary/"]


def test_each_roles_pages_fit_a_phone_and_are_accessible(site, page):
    ids = site.start("--no-demo").run(CLINIC)
    further = {
        "clinician": ["/emergency/", *(f"/patients/{{patient_id}}/{each}" for each in UNDER_A_PATIENT)],
        "expert": [],
        "researcher": ["/cohorts/new/"],
        "administrator": ["/console/users/new/", "/console/records/{record_id}/"],
    }
    page.set_viewport_size(PHONE)
    seen = set()
    for role, paths in further.items():
        sign_in(page, site, role)
        waiting = [each.format(**ids) for each in paths] + navigation(page)
        while waiting:
            if (path := waiting.pop()) not in seen:
                seen.add(path)
                assert page.goto(site.url + path).ok, path
                assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path
                assert_accessible(page)
                waiting += navigation(page)
        sign_out = page.get_by_role("button", name="Sign out")
        expect(sign_out).to_be_hidden()
        page.get_by_role("button", name="Menu").click()
        assert_accessible(page)
        sign_out.click()
    assert {"/alerts/", "/labelling/", "/cohorts/", "/console/audit/"} <= seen


def navigation(page):
    return page.locator("nav a").evaluate_all("links => links.map((link) => link.pathname)")
