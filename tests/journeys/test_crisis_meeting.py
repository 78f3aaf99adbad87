"""A team's first list arrives by itself; the team meets, follows up, and puts a trained model to use."""

from playwright.sync_api import expect

from tests.journeys.screens import assert_accessible, picture, sign_in

CLINIC = """
    from benchmarks.crisis_site import store_site
    from clinic_app.records.models import TeamPeriod
    from ml_engine.crisis.calendar import day_of
    from ml_engine.synthetic.sites import TELLING, generate_site
    team = make_team("North", synthetic=True)
    nurse = make_user("clinician", team, username="nurse", synthetic=True, is_expert=True)
    store_site(generate_site(TELLING, 260, 130, day_of(days_ago(0))), [team])
    TeamPeriod.objects.update(keyworker=nurse)
"""
A_WEEK_PASSES = """
    from clinic_app.crisis.models import CrisisList
    CrisisList.objects.update(date=days_ago(7), week=days_ago(7))
"""


def test_the_weekly_meeting(site, page):
    site.start("--no-demo").run(CLINIC)
    sign_in(page, site, "nurse")
    page.get_by_role("link", name="Crisis list").click()
    entries = page.locator("#entries tbody tr")
    expect(entries).to_have_count(25, timeout=90_000)
    expect(page.locator("#entries")).to_contain_text("It is not a trained model")
    assert_accessible(page)

    first = entries.first.locator("a.strong").inner_text()
    entries.first.get_by_role("link", name="Last crisis ended").click()
    expect(page.locator(".banner")).to_contain_text(first)
    page.go_back()
    entries.first.get_by_role("link", name="Review").click()
    page.get_by_label("Agree", exact=True).check()
    page.get_by_label("Action").fill("Phone tomorrow and offer a home visit")
    assert_accessible(page)
    page.get_by_role("button", name="Save").click()
    expect(entries.first).to_contain_text("Phone tomorrow")

    page.get_by_role("link", name="Find or add a patient").click()
    page.get_by_role("link", name="Add Patient").first.click()
    expect(page.locator("main")).to_contain_text("Not among the 25 ranked first")
    page.get_by_label("Why the team is adding them").fill("Her sister rang, worried")
    page.get_by_role("button", name="Add to the list").click()
    expect(entries.last).to_contain_text("Her sister rang")

    page.get_by_role("link", name="Minutes").click()
    page.emulate_media(media="print")
    expect(page.locator("article")).to_contain_text("2 of 26 reviewed")
    expect(page.get_by_role("button", name="Print")).to_be_hidden()
    page.emulate_media(media="screen")

    page.get_by_role("link", name="Models and accuracy").click()
    page.get_by_role("link", name="Train and compare").click()
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#verdict")).to_contain_text("Proposed", timeout=300_000)
    expect(page.locator("main")).to_contain_text("Synthetic data")
    expect(page.locator(".plots .js-plotly-plot")).to_have_count(3)
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export Extended features").click()
    page.get_by_role("button", name="Use this model").click()
    page.get_by_role("link", name="Import a model").click()
    page.get_by_label("File").set_input_files(download.value.path())
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_role("alert")).to_contain_text("This model was trained here")

    page.get_by_role("link", name="Crisis list").click()
    site.run(A_WEEK_PASSES)
    page.get_by_role("button", name="Make a new list now").click()
    expect(page.locator("#earlier-actions")).to_contain_text("Phone tomorrow", timeout=90_000)
    expect(entries.first).to_contain_text("in 100")
    assert_accessible(page)
    picture(page, "crisis-list")
    page.get_by_role("button", name="Mark as done").click()
    expect(page.locator("#earlier-actions")).to_contain_text("Done by Nurse")

    entries.first.locator("a.strong").click()
    expect(page.locator("#crisis")).to_contain_text("Estimated chance of a crisis")
    expect(page.locator("#crisis-plot .point").first).to_be_attached()
    assert_accessible(page)
