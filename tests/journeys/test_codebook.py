"""An expert adds a factor, marks it in a note and retires it, in Chromium."""

from playwright.sync_api import expect

from tests.journeys.screens import assert_accessible, sign_in


def test_a_factor_is_added_used_and_retired(page, site):
    site.start("--no-demo")
    note_url = site.run("""
        team = make_team("North")
        make_user("expert", team, username="expert")
        note = write_note(make_patient(team), "She hoards jars. Affect is flat.")
        result = f"/patients/{note.patient_id}/notes/{note.pk}/"
    """)
    sign_in(page, site, "expert")
    page.get_by_role("link", name="Codebook", exact=True).click()
    assert_accessible(page)
    page.get_by_role("link", name="Edit the codebook").click()
    page.get_by_role("link", name="Add a factor").click()
    page.get_by_label("Name").fill("Hoarding")
    page.get_by_label("Category").select_option("Appearance")
    page.get_by_label("Definition").fill("Keeps possessions to a degree that clutters the home.")
    assert_accessible(page)
    page.get_by_role("button", name="Add factor").click()
    expect(page.locator("#added")).to_contain_text("Not taught yet")
    page.get_by_label("Your name for it").fill("Shut-eye")
    page.get_by_label("Category", exact=True).select_option("Sleep")
    page.get_by_role("button", name="Map", exact=True).click()
    expect(page.locator("#names")).to_contain_text("Shut-eye")
    assert_accessible(page)
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.set_viewport_size({"width": 1360, "height": 860})

    page.goto(site.url + note_url)
    page.locator(".finding", has_text="Flat affect").get_by_role("button", name="Change").click()
    page.get_by_role("dialog").get_by_role("button", name="Hoarding").click()
    expect(page.locator(".finding", has_text="Hoarding")).to_contain_text("Added by")

    page.goto(f"{site.url}/codebook/edit/")
    page.get_by_role("link", name="Retire Hoarding").click()
    page.get_by_role("button", name="Retire").click()
    expect(page.locator("#retired")).to_contain_text("Hoarding")
    page.goto(site.url + note_url)
    expect(page.locator(".finding", has_text="Hoarding")).to_be_visible()
    expect(page.locator('button[name="concept"][value="site.hoarding"]')).to_have_count(0)
