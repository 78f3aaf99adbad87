"""Research in Chromium: from a cohort to its analyses and rows, and on to the clinician's chart."""

from playwright.sync_api import expect

from tests.journeys.live import wait_for
from tests.journeys.screens import assert_accessible, picture, sign_in

CLINIC = """
    from tests.app.cohorts import planting
    team = make_team("North")
    make_user("researcher", team, username="researcher")
    make_user("clinician", team, username="nurse", is_administrator=True)
    planting.admitted(team)
    patient = planting.three_diagnoses(team)["F32.1"][0]
    write_note(patient, " ".join([*planting.PICTURES["F30.1"], "She fell at home yesterday."]), days=2)
    result = patient.pk
"""
WITHOUT_WEBGL = """
    const getContext = HTMLCanvasElement.prototype.getContext;
    HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
      return kind.includes("webgl") ? null : getContext.call(this, kind, ...rest);
    };
"""


def click(page, role, name):
    page.get_by_role(role, name=name, exact=True).click()


def test_a_researcher_asks_and_a_clinician_finds_the_patients(page, site):
    patient = site.start("--no-demo").run(CLINIC)
    wait_for(lambda: site.run("result = not Note.objects.filter(summary=None).exists()"))
    refused = []
    page.on(
        "console", lambda message: "Content Security Policy" in message.text and refused.append(message.text)
    )
    sign_in(page, site, "researcher")

    click(page, "link", "New cohort")
    count = page.locator("#count")
    expect(count).to_contain_text("105 patients match")
    click(page, "button", "Diagnosis")
    expect(count).to_contain_text("Diagnosis is not counted yet")
    page.get_by_label("Ready set").select_option("Major depression")
    expect(count).to_contain_text("55 patients match")
    click(page, "button", "Mental-state finding")
    page.get_by_label("Search the findings").fill("pressured")
    page.get_by_label("Findings", exact=True).select_option("Pressured speech")
    expect(count).to_contain_text("Fewer than 5 patients match")
    click(page, "button", "Admissions")
    page.get_by_label("Name").fill("Admitted with depression")
    click(page, "button", "Save")
    expect(page.get_by_text("Complete or remove the criteria")).to_be_visible()
    click(page, "button", "Remove Mental-state finding")
    page.get_by_label("At least").fill("1")
    page.get_by_label("Recruiting for a trial").check()
    expect(count).to_contain_text("30 patients match")
    assert_accessible(page)
    click(page, "button", "Save")

    click(page, "button", "Around an admission")
    expect(page.locator("#analysis")).to_contain_text("A rise before admission was found")
    expect(page.locator("#means .scatterlayer .point")).to_have_count(4)
    assert_accessible(page)
    with page.expect_download() as download:
        click(page, "link", "Tests, CSV")
    assert "6 months before,1 day before," in download.value.path().read_text()

    click(page, "link", "Cohorts")
    click(page, "link", "Everyone")
    click(page, "button", "Save")
    click(page, "button", "Symptom profile")
    expect(page.locator("#factors .barlayer .point").first).to_be_visible()
    click(page, "link", "Everyone")
    click(page, "button", "Phenotypes")
    expect(page.locator("#density-plot canvas, #flat:not([hidden])").first).to_be_visible()
    picture(page, "phenotypes")
    page.add_init_script(WITHOUT_WEBGL)
    page.reload()
    expect(page.locator("#flat")).to_be_visible()
    page.get_by_label("y axis").select_option("4")
    expect(page.locator("#density-plot .ytitle")).to_have_text("Component 4")
    expect(page.locator("#density-plot .scatterlayer .point").first).to_be_visible()
    assert_accessible(page)
    assert refused == []

    click(page, "button", "Sign out")
    sign_in(page, site, "nurse")
    click(page, "link", "Case finding")
    expect(page.locator("tbody tr")).to_contain_text(["at home yesterday"])
    assert_accessible(page)
    click(page, "link", "Trial candidates")
    click(page, "link", "Admitted with depression")
    expect(page.locator("tbody tr")).to_have_count(30)

    page.goto(f"{site.url}/models/kinds/profile/")
    page.locator("tbody a").click()
    click(page, "button", "Activate")
    expect(page.get_by_text("In use", exact=True).first).to_be_visible()
    page.goto(f"{site.url}/patients/{patient}/")
    expect(page.locator("#symptoms")).to_contain_text("Consider a structured rating of mania")
    expect(page.locator("#symptoms-plot")).to_contain_text("Resemblance")
    click(page, "link", "Findings by day, and RDoC view")
    assert_accessible(page)
    page.locator("#resemblance").get_by_role("link", name="Pressured speech").first.click()
    expect(page.locator("mark.chosen")).to_contain_text("pressured")
