"""From the day-one estimate to a clinic's own model, in Chromium with real workers."""

import re

import pytest
from playwright.sync_api import expect

from tests.functioning_builders import text_of
from tests.journeys.screens import assert_accessible, picture, sign_in

WELL = "Mood is euthymic. Denies SI. She works full-time and sees her friends at weekends."
ILL = """\
Seen at home with her sister.

She has been hearing voices for two weeks and believes that the neighbours are spying on her. She has \
stopped washing and has not left the flat. She was signed off work on Monday. Her brother is unemployed.

MSE: Unkempt and guarded. Speech is normal. Affect is flat. Denies suicidal ideation. Insight is poor.

Plan: Home treatment team to visit daily."""


@pytest.fixture
def clinic(site):
    site.start("--no-demo")
    return site.run(
        f"""
        team = make_team("North")
        make_user("clinician", team, username="nurse")
        make_user("expert", team, username="expert")
        patient = make_patient(team, family_name="Sample", given_name="Ada", number="A1")
        for days, gaf in ((150, 72), (90, 68), (45, 64)):
            visit = patient.visits.create(start=days_ago(days), gaf=gaf, cgi_s=2)
            write_note(patient, {WELL!r}, days=days, visit=visit, read=False)
        result = patient.pk
        """
    )


def write(page, site, patient, text):
    page.goto(f"{site.url}/patients/{patient}/")
    page.get_by_role("link", name="New note").click()
    page.locator("textarea[name=text]").fill(text)
    page.get_by_role("button", name="Save").click()
    return page.locator("#functioning")


def test_a_decline_shows_on_the_note_the_chart_and_the_teams_list(page, site, clinic):
    sign_in(page, site, "nurse")
    estimate = write(page, site, clinic, ILL)
    expect(estimate).to_contain_text("Flagged")
    expect(estimate).to_contain_text("Self-care: not looking after themselves")
    expect(estimate).not_to_contain_text("not in work")
    assert_accessible(page)
    page.get_by_role("link", name="Estimate of functioning").click()
    expect(estimate).to_be_in_viewport()
    picture(page, "functioning-estimate")

    page.get_by_role("link", name="Functioning", exact=True).click()
    row = page.locator("#declines tbody tr")
    expect(row).to_contain_text(re.compile(r"GAF 64, rated.*Estimate\s+\d+% chance", re.DOTALL))
    assert_accessible(page)

    row.get_by_role("link", name="SAMPLE, Ada").click()
    expect(page.locator("#trends-plot")).to_contain_text("an estimate, not a rating")
    marks = page.evaluate("document.getElementById('trends-plot').data.map(t => [t.yaxis, t.x.length])")
    assert [sum(count for axis, count in marks if axis == name) for name in ("y2", "y4")] == [3, 4]
    assert_accessible(page)


def test_a_clinic_trains_its_own_model_and_sees_where_it_looks(page, site, clinic):
    pytest.importorskip("torch")
    site.run(
        f"""
        from tests.functioning_builders import make_rated_clinic, text_of
        make_rated_clinic(Team.objects.get())
        result = write_note(Patient.objects.get(pk={clinic}), text_of(True)).pk
        """
    )
    sign_in(page, site, "expert")
    page.goto(f"{site.url}/models/functioning/")
    page.get_by_role("link", name="Train on this clinic's notes").click()
    assert_accessible(page)
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#figures")).to_contain_text("better than the day-one estimate", timeout=240_000)
    expect(page.locator("#roc .scatterlayer .trace")).to_have_count(2)
    assert_accessible(page)

    page.get_by_role("link", name="Compare and activate").click()
    page.get_by_role("button", name="Activate", exact=True).click()
    page.goto(f"{site.url}/models/functioning/")
    expect(page.get_by_text("In use: Hierarchical model")).to_be_visible()
    site.run("run_jobs()")
    page.goto(f"{site.url}/functioning/")
    page.locator("#declines").get_by_role("link", name=re.compile("chance")).first.click()
    expect(page.locator("#functioning")).to_contain_text("This clinic's general model")
    page.get_by_text("Where the model looked").click()
    expect(page.locator("#heat-map")).to_have_text(text_of(is_severe=True))
    expect(page.locator("#heat-map .heat-4").first).to_be_visible()
    assert_accessible(page)
