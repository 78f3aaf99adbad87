"""From an administrator's crisis contacts, through a patient's phone, to a result on the chart."""

import re

import pytest
from playwright.sync_api import Error as BrowserError
from playwright.sync_api import expect

from tests.engine.screener.invented import invented_people, write_ratings
from tests.journeys.live import Site
from tests.journeys.screens import assert_accessible, picture, sign_in

PHONE = {"viewport": {"width": 375, "height": 740}, "has_touch": True, "is_mobile": True}
CLINIC = """
    team = make_team("North")
    make_user("administrator", username="manager")
    keyworker = make_user("clinician", team, username="nurse")
    result = [make_patient(team, keyworker, family_name=name).pk for name in ("Sample", "Specimen")]
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("questionnaire")) as site:
        site.start("--no-demo")
        site.patients = site.run(CLINIC)
        yield site


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def answer_the_rest(page, usual, mood):
    while page.get_by_role("radio").count():
        about_mood = re.search("sad|high|mood|down|happy|annoyed", page.locator("h1").inner_text(), re.I)
        page.get_by_role("radio", name=re.compile(mood if about_mood else usual)).check()
        press(page, "Next")


def test_a_patient_answers_without_javascript_and_a_clinician_confirms(site, page, chromium):
    sign_in(page, site, "manager")
    page.get_by_role("link", name="Console").click()
    page.get_by_label("Console").get_by_role("link", name="Questionnaire").click()
    page.get_by_label("Crisis contacts").fill("Crisis line, day and night: [01632 960 999]")
    assert_accessible(page)
    press(page, "Save")
    press(page, "Sign out")
    sign_in(page, site, "nurse")
    page.goto(f"{site.url}/patients/{site.patients[0]}/")
    page.get_by_role("link", name="Questionnaires").click()
    press(page, "Issue a link and QR code")
    expect(page.get_by_alt_text("QR code of the link")).to_be_visible()
    assert_accessible(page)
    link = page.locator("#link").inner_text()

    with chromium.new_context(**PHONE, java_script_enabled=False) as device:
        phone = device.new_page()
        phone.goto(link)
        press(phone, "Start")
        phone.get_by_label("I have thought of suicide", exact=True).check()
        expect(phone.get_by_text("You can talk to someone right now")).to_be_visible()
        press(phone, "Next")
        expect(phone.get_by_role("heading", name="Please talk to someone now")).to_be_visible()
        expect(phone.get_by_role("link", name="01632 960 999")).to_be_in_viewport()
        phone.get_by_role("link", name="Carry on").click()
        phone.get_by_role("link", name="Back").click()
        phone.get_by_label("No", exact=True).check()
        press(phone, "Next")

        device.set_offline(True)
        with pytest.raises(BrowserError):
            phone.reload()
        device.set_offline(False)
        phone = device.new_page()
        phone.goto(link)
        expect(phone.get_by_text("Question 2 of")).to_be_visible()

        # axe needs scripts, so it looks at the same pages in a copy of this browser that runs them.
        with chromium.new_context(**PHONE, storage_state=device.storage_state()) as scripted:
            copy = scripted.new_page()
            for address in ("1/", "2/help/", "no/such/page"):
                copy.goto(phone.url.removesuffix("2/") + address)
                assert_accessible(copy)

        press(phone, "Skip")
        answer_the_rest(phone, "^Yes, a lot$", "^No$")
        press(phone, "Send my answers")
        expect(phone.get_by_role("heading", name="Thank you")).to_be_visible()

    page.get_by_role("link", name="Questionnaire", exact=True).click()
    assert_accessible(page)
    page.get_by_role("link", name="SAMPLE").click()
    expect(page.get_by_role("link", name="Open alert")).to_be_visible()
    expect(page.get_by_text("No estimate until confirmed")).to_be_visible()
    page.get_by_role("link", name="Confirm the ratings").click()
    expect(page.get_by_text("Suicidal thoughts were disclosed")).to_be_visible()
    assert_accessible(page)
    press(page, "Confirm these ratings")
    expect(page.get_by_text("95% range")).to_be_visible()
    assert_accessible(page)
    picture(page, "questionnaire-result")
    page.get_by_role("link", name="Chart", exact=True).click()
    expect(page.locator("#questionnaires")).to_contain_text("Resemblance to the schizophrenia-spectrum group")
    assert_accessible(page)
    assert link.split("/")[-2] not in site.log.read_text()


def test_a_clinician_rates_and_marked_mood_gives_no_probability(site, page):
    sign_in(page, site, "nurse")
    page.goto(f"{site.url}/patients/{site.patients[1]}/questionnaires/")
    assert_accessible(page)
    press(page, "Start rating")
    assert_accessible(page)
    page.get_by_role("radio", name="None").check()
    with page.expect_navigation():
        page.keyboard.press("Enter")
    answer_the_rest(page, "^Marked (?!to)", "^Marked (?!to)")
    press(page, "Finish and see the result")
    expect(page.get_by_text("A marked mood disturbance is rated")).to_be_visible()
    expect(page.get_by_text("95% range")).to_have_count(0)


def test_a_site_refits_the_forms_and_reads_their_report(site, page, tmp_path):
    sign_in(page, site, "manager")
    page.get_by_label("Main").get_by_role("link", name="Questionnaire").click()
    expect(page.locator(".report-plots .js-plotly-plot")).to_have_count(4)
    assert_accessible(page)
    page.get_by_role("link", name="Forms and refitting").click()
    ratings = write_ratings(tmp_path / "ratings.csv", invented_people(schizophrenia=12, bipolar=12))
    page.get_by_label(re.compile("^File of ratings")).set_input_files(ratings)
    page.get_by_label("Who was rated").fill("Invented people")
    press(page, "Fit and validate")
    expect(page.get_by_text("% done")).to_be_visible()
    assert_accessible(page)
    fitted = page.get_by_role("row", name="Invented people")
    expect(fitted).to_be_visible(timeout=180_000)
    fitted.get_by_role("link").first.click()
    expect(page.get_by_text("Not in use")).to_be_visible()
    expect(page.locator(".report-plots .js-plotly-plot")).to_have_count(2)
