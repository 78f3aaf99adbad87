"""Labelling in Chromium: the sign queue by keyboard, real selections, two tabs, and adjudication."""

import re

import pytest
from playwright.sync_api import expect

from tests.journeys.live import Site
from tests.journeys.screens import assert_accessible, picture, sign_in

AWKWARD = (
    "👩‍👩‍👧 Came with family 🙂.\r\n\r\nShe feels 🌧 very zorbish.\r\nNo falls.\r\n<b>Affect</b> is flat."
)
CLINIC = f"""
    north, south = make_team("North"), make_team("South")
    for name, team in [("queue", north), ("first", south), ("second", south)]:
        make_user("expert", team, username=name)
    for rest in ["Speech is slow.", "Feels zorbish.", "Sleeps poorly."]:
        text = f"Seen in clinic today.\\nMental state: Well kempt. Affect is flat and mood is low. {{rest}}"
        write_note(make_patient(north), text, read=False)
    write_note(make_patient(south), {AWKWARD!r}, read=False)
"""
# Where on the screen some words of the note begin and end.
ENDS_OF = """(words) => {
    const walker = document.createTreeWalker(document.getElementById("labelled-text"), NodeFilter.SHOW_TEXT);
    while (walker.nextNode() && !walker.currentNode.data.includes(words));
    const [node, range] = [walker.currentNode, new Range()];
    range.setStart(node, node.data.indexOf(words));
    range.setEnd(node, node.data.indexOf(words) + words.length);
    const boxes = [...range.getClientRects()];
    return [[boxes[0].left + 1, boxes[0].top + 8], [boxes.at(-1).right - 1, boxes.at(-1).top + 8]];
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("labelling")) as site:
        site.start("--no-demo").run(CLINIC)
        yield site


def drag_over(page, words):
    start, end = page.evaluate(ENDS_OF, words)
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def choose(page, typed):
    page.keyboard.type(typed)
    page.keyboard.press("Enter")
    expect(page.locator("#saving")).to_have_text("Saved.")


def span_of(words, label):
    return [AWKWARD.index(words), AWKWARD.index(words) + len(words), label]


def test_an_expert_works_through_the_sign_queue_by_keyboard(page, site):
    sign_in(page, site, "queue")
    page.get_by_role("link", name="Labelling").click()
    sign, labels, press = page.locator("#sign-text"), page.locator("#sign-labels"), page.keyboard.press
    expect(sign).to_be_visible()

    page.get_by_label("Find signs").fill("zorb")
    expect(sign).to_have_text("Feels zorbish.")
    press("Enter")
    press("c")
    page.keyboard.type("depressed mood")
    expect(page.get_by_role("dialog").get_by_role("option").first).to_contain_text("Depressed")
    assert_accessible(page)
    press("Enter")
    press("Enter")
    expect(page.locator("#no-sign")).to_contain_text("the last sign")

    page.get_by_label("Category").select_option("Affect")
    page.get_by_label("Find signs").fill("")
    page.get_by_label("Find signs").press("Enter")
    expect(sign).to_have_text("Affect is flat and mood is low.")
    expect(page.locator("#sign")).to_contain_text("3 times")
    expect(page.locator("#sign-before")).to_contain_text("Well kempt.")
    assert_accessible(page)
    picture(page, "sign-queue")
    press("n")
    expect(page.locator("#judged")).to_contain_text("No finding")
    press("u")
    expect(labels).to_contain_text("Flat")
    press("2")

    page.route("**/judge/", lambda route: route.abort())
    press("Enter")
    expect(page.locator(".toast")).to_contain_text("not saved")
    expect(labels.get_by_role("button", pressed=False)).to_have_count(1)
    page.unroute("**/judge/")
    press("Enter")
    expect(page.locator("#saving")).to_have_text("Saved.")

    page.get_by_role("link", name="Coverage").click()
    expect(page.get_by_role("row", name=re.compile("^Affect"))).to_contain_text("%")
    assert_accessible(page)
    verdicts = site.run(
        'result = list(SignVerdict.objects.order_by("pk").values_list("labels", "is_undone"))'
    )
    assert verdicts == [[["mood.depressed"], False], [[], True], [["affect.flat"], False]]


def test_two_experts_label_a_note_blind_adjudicate_it_and_freeze_the_test_set(page, site):
    sign_in(page, site, "first")
    page.goto(f"{site.url}/labelling/projects/")
    page.get_by_role("link", name="Draw a test set").click()
    page.get_by_label("Second").check()
    page.get_by_label("Double labelling").check()
    assert_accessible(page)
    page.get_by_role("button", name="Draw the notes").click()
    page.get_by_role("link", name="Label 1 note").click()
    expect(page.locator("#no-spans")).to_be_visible()
    tab = page.context.new_page()
    tab.goto(page.url)

    drag_over(page, "feels 🌧 very zorbish")
    choose(page, "depressed mood")
    drag_over(page, "ffect</b> is fla")
    page.get_by_role("button", name=re.compile("^Label")).click()
    choose(page, "flat affect")
    for key in ["ArrowDown"] * 3 + ["ArrowRight", "Shift+ArrowRight"]:
        tab.keyboard.press(key)
    choose(tab, "falls denied")
    expect(tab.locator("#spans li")).to_have_count(3)
    tab.close()
    page.get_by_label("as you rate it").fill("45")
    page.get_by_label("as you rate it").press("Tab")
    expect(page.locator("#spans li")).to_have_count(3)
    assert_accessible(page)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#agreement")).to_contain_text("Not computable")

    page.get_by_role("button", name="Sign out").click()
    sign_in(page, site, "second")
    page.goto(f"{site.url}/labelling/projects/")
    page.get_by_role("link", name="Label 1 note").click()
    expect(page.locator("#no-spans")).to_be_visible()
    drag_over(page, "zorbish.\r\nNo")
    choose(page, "anxious mood")
    page.keyboard.press("Control+z")
    drag_over(page, "flat")
    choose(page, "flat affect")
    page.get_by_role("button", name="Finish").click()

    expect(page.get_by_role("row", name="All labels")).to_contain_text("0.50")
    assert_accessible(page)
    page.get_by_role("link", name="Adjudicate 1 note").click()
    page.get_by_role("button", name="Adjudicate").click()
    page.get_by_label("Keep Falls").check()
    assert_accessible(page)
    page.get_by_role("button", name="Finish").click()
    page.get_by_role("link", name="Freeze").click()
    page.get_by_role("button", name="Freeze").click()
    expect(page.locator(".tag", has_text="Frozen")).to_be_visible()

    zorbish, no_falls = (
        span_of("feels 🌧 very zorbish", "mood.depressed"),
        span_of("No falls", "falls:negated"),
    )
    affect = span_of("Affect</b> is flat", "affect.flat")
    assert site.run('result = list(Sheet.objects.values_list("spans", "rating", "is_final"))') == [
        [[zorbish, no_falls, affect], 45, False],
        [[span_of("flat", "affect.flat")], None, False],
        [[no_falls, affect], None, True],
    ]
