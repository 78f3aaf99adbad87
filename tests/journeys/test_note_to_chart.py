"""The main job, in Chromium with a real worker: paste a note, see it on the chart, correct it."""

import re

import pytest
from playwright.sync_api import expect

from tests.builders import days_ago
from tests.journeys.live import Site, wait_for
from tests.journeys.screens import assert_accessible, picture, sign_in

NOTE = """\
Home visit with his partner present.

HPI: Low mood for six weeks. He wakes at 4 am and cannot get back to sleep. He has lost 5 kg without \
trying. Denies SI. His partner says that he talked about killing himself yesterday. He has left the \
allotment to the weeds.

Past psychiatric history: Suicide attempt in 2014.

MSE: Unkempt, with poor eye contact. Speech is slow. Affect is flat. Thought process is linear. Denies \
hallucinations. Insight is fair. Alert and fully oriented.

GAF 42

Plan: Crisis team to visit today. Advised to call the crisis line if he feels unsafe."""


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("demo")) as site:
        yield site.start()


def finding(page, label):
    return page.locator(".finding", has=page.get_by_role("button", name=re.compile(f"^{label} ?\\(")))


def select_words(page, words):
    """Drags the mouse across the words, as a person would."""
    box = page.evaluate(
        """words => {
            const text = document.getElementById("note-text");
            const nodes = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
            while (!nodes.nextNode().data.includes(words));
            const range = new Range(), at = nodes.currentNode.data.indexOf(words);
            range.setStart(nodes.currentNode, at);
            range.setEnd(nodes.currentNode, at + words.length);
            return range.getBoundingClientRect().toJSON();
        }""",
        words,
    )
    page.mouse.move(box["left"] + 1, box["top"] + 5)
    page.mouse.down()
    page.mouse.move(box["right"] - 1, box["top"] + 5, steps=3)
    page.mouse.up()


def click_latest_mark(page, row):
    label = page.locator("#timeline-labels").get_by_text(row, exact=True)
    label.scroll_into_view_if_needed()
    across, down = page.locator("#timeline-plot .xtick").last.bounding_box(), label.bounding_box()
    x, y = across["x"] + across["width"] / 2, down["y"] + down["height"] / 2
    page.mouse.move(x, y, steps=3)
    expect(page.locator("#timeline-plot .hovertext")).to_contain_text(row)
    page.mouse.click(x, y)


def test_paste_chart_and_correct(demo, page):
    sign_in(page, demo, *demo.credentials)
    expect(page.get_by_text("Synthetic demo clinic")).to_be_visible()
    page.get_by_label("Search").fill("SYN-000001")
    page.keyboard.press("Enter")
    expect(page.locator("#patients tbody tr")).to_have_count(1)
    page.locator("#patients a.strong").click()
    page.get_by_role("link", name="New note").click()
    page.get_by_label("Note", exact=True).fill(NOTE)
    assert_accessible(page)
    page.get_by_role("button", name="Save note").click()

    expect(page.locator("mark", has_text="flat")).to_be_visible()
    expect(page.locator("#findings .lead")).to_contain_text("Suicidal ideation (level 1), also denied")
    expect(page.locator("#conflict")).to_contain_text("killing himself")
    expect(page.get_by_role("link", name="Open alert")).to_be_visible()
    assert_accessible(page)
    picture(page, "note")

    page.get_by_role("link", name="Chart", exact=True).click()
    expect(page.locator("#changes")).to_contain_text("Flat affect")
    expect(page.locator("#syndromes tbody")).to_contain_text("Weight loss")
    expect(page.get_by_text("so this chart is incomplete")).to_have_count(0, timeout=300_000)
    expect(page.locator("#trends-plot .point").first).to_be_visible()
    assert_accessible(page)
    picture(page, "chart", full_page=True)
    page.get_by_role("button", name="Affect", exact=True).click()
    click_latest_mark(page, "Flat affect")
    expect(page.locator("mark.chosen")).to_contain_text("flat")

    finding(page, "Flat affect").get_by_role("button", name="Change").click()
    assert_accessible(page)
    page.get_by_role("dialog").get_by_role("button", name="Blunted affect").click()
    expect(finding(page, "Blunted affect")).to_contain_text("Added by Demo clinician")
    finding(page, "Slow speech").get_by_role("button", name="Reject").click()
    expect(finding(page, "Slow speech")).to_contain_text("Rejected by")
    finding(page, "Suicidal ideation").get_by_role("button", name="Confirm").click()
    expect(finding(page, "Suicidal ideation")).to_contain_text("Confirmed by")

    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Note", exact=True).fill("Seen 🙂 at noon.\n" + NOTE.replace("is slow", "is very slow"))
    page.get_by_role("button", name="Save note").click()
    expect(finding(page, "Blunted affect")).to_be_visible()
    expect(page.locator("#review")).to_contain_text("Speech is slow.")

    # "left" follows an emoji, which the browser counts as two and the server as one.
    select_words(page, "left")
    page.locator("#add-selection").click()
    page.get_by_label("Search the findings").fill("apathy")
    page.get_by_role("dialog").get_by_role("button", name="Avolition or apathy").click()
    expect(finding(page, "Avolition or apathy").locator("q b")).to_have_text("left")

    page.get_by_role("link", name="Chart", exact=True).click()
    expect(page.locator("#changes")).to_contain_text("Blunted affect")
    expect(page.locator("#changes")).not_to_contain_text("Flat affect")

    page.get_by_role("link", name="Patients").click()
    assert_accessible(page)
    picture(page, "home")
    page.locator("#alerts li", has_text="SYN-000001").get_by_role("link", name="Acknowledge").click()
    page.get_by_label("What was done").fill("Crisis team saw him today.")
    page.get_by_label("Follow-up action").fill("Ring his partner")
    page.get_by_label("Due").fill(str(days_ago(-1)))
    assert_accessible(page)
    page.get_by_role("button", name="Acknowledge").click()
    expect(page.locator("#actions")).to_contain_text("Ring his partner")
    expect(page.locator("#alerts li", has_text="SYN-000001")).to_have_count(0)
    assert "killing" not in demo.log.read_text()


def test_the_demo_clinic_is_large_and_really_read(demo):
    wait_for(lambda: demo.run("result = not Job.objects.filter(kind='read_note').exists()"), seconds=300)
    patients, teams, real, unread = demo.run("""
        unread = Note.objects.filter(summary=None).count()
        real = Patient.objects.filter(synthetic=False).count()
        result = Patient.objects.count(), Team.objects.count(), real, unread
    """)
    assert (patients >= 500, teams, real, unread) == (True, 3, 0, 0)


@pytest.mark.parametrize(
    ("username", "paths"),
    [
        (
            "demo-clinician",
            [
                "alerts",
                "codebook",
                "account",
                "patients/new",
                "patients/4/record",
                "patients/4/care",
                "patients/4/table",
            ],
        ),
        ("demo-admin", ["console", "console/teams", "console/audit", "console/jobs", "console/users/new"]),
    ],
)
def test_the_other_pages_are_accessible_and_fit_a_tablet(demo, page, username, paths):
    page.set_viewport_size({"width": 768, "height": 1024})
    sign_in(page, demo, username, demo.credentials[1])
    for path in paths:
        assert page.goto(f"{demo.url}/{path}/").ok
        assert page.evaluate("document.documentElement.scrollWidth") <= 768, path
        assert_accessible(page)
