"""The loop in Chromium, with real workers: label, retrain, compare, activate, see the chart, roll back."""

import re

from playwright.sync_api import expect

from tests.journeys.screens import assert_accessible, picture, sign_in

CLINIC = """
    from tests.label_builders import make_test_set

    team = make_team("North")
    expert = make_user("expert", team, username="expert")
    signs = {
        "Mood is low.": {"Mood is low": "mood.depressed"},
        "Affect is flat.": {"flat": "affect.flat"},
        "Still zibbly as before.": {"zibbly": "sleep.insomnia"},
        "Speech is slow.": {"slow": "speech.slow"},
        "She fell twice last week.": {"fell": "falls:present"},
        "Denies suicidal ideation.": {"Denies suicidal ideation": "suicidal.denied"},
    }
    held_out = {}
    for first in range(6):
        chosen = (list(signs) * 2)[first : first + 4]
        note = write_note(make_patient(team), " ".join(chosen), days=60, read=False)
        held_out[note] = {words: label for each in chosen for words, label in signs[each].items()}
    note = write_note(make_patient(team), "Reports suicidal ideation.", days=60, read=False)
    make_test_set(expert, held_out | {note: {"suicidal ideation": "suicidal.ideation"}})
    write_note(make_patient(team), "Seen in clinic. Still zibbly as before.", days=30, read=False)
    old = write_note(make_patient(team), "Insight is poor. Still zibbly as before.", days=90, read=False)
    result = f"/patients/{old.patient_id}/notes/{old.pk}/"
"""
PATIENTLY = {"timeout": 240_000}


def go(page, *links):
    for name in links:
        page.get_by_role("link", name=name, exact=isinstance(name, str)).first.click()


def wait_for_rereading(page):
    expect(page.get_by_text("being read again")).to_have_count(0, **PATIENTLY)


def test_an_expert_teaches_the_reader_a_local_word_and_takes_it_back(page, site):
    note = site.start("--no-demo").url + site.run(CLINIC)
    insomnia, insight = (
        page.locator(f'.finding[data-code="{c}"]') for c in ("sleep.insomnia", "insight.poor")
    )
    sign_in(page, site, "expert")
    page.goto(note)
    insight.get_by_role("button", name="Reject").click(**PATIENTLY)
    expect(insight).to_contain_text("Rejected by")
    expect(insomnia).to_have_count(0)

    go(page, "Labelling")
    expect(page.locator("#sign-text")).to_be_visible(**PATIENTLY)
    page.get_by_label("Find signs").fill("zibbly")
    expect(page.locator("#sign-text")).to_have_text("Still zibbly as before.")
    page.keyboard.press("Enter")
    page.keyboard.press("c")
    page.keyboard.type("insomnia")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator("#saving")).to_have_text("Saved.")

    go(page, "Models", "Retrain")
    assert_accessible(page)
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("button", name="Cancel Quick update")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name=re.compile("^Compare")).click(**PATIENTLY)
    expect(page.locator("#decision")).to_contain_text("mends 4 errors of the reader in use, and makes 0 new")
    expect(page.get_by_role("row", name=re.compile("^Sleep, F1"))).to_contain_text("+1.000")
    assert_accessible(page)
    picture(page, "compare")
    go(page, "4 errors")
    expect(page.locator(".phrase")).to_have_text(["zibbly"] * 4)
    assert_accessible(page)
    page.go_back()
    page.get_by_role("button", name="Activate").click()
    expect(page.locator("#history")).to_contain_text("Activated")
    wait_for_rereading(page)

    page.goto(note)
    expect(insomnia).to_contain_text("Tested here: right in 4 of 4, found 4 of 4")
    expect(insight).to_contain_text("Rejected by")
    go(page, "Chart")
    expect(page.locator("#timeline-labels")).to_contain_text("Sleep")
    go(page, "Models", "Validation")
    page.get_by_label("Show each factor").check()
    expect(page.get_by_role("row", name=re.compile("^Insomnia"))).to_be_visible()
    expect(page.locator("#aurocs .box")).to_have_count(2)
    assert_accessible(page)

    go(page, "Models", "Versions Note reader")
    page.get_by_role("button", name="Roll back").click()
    expect(page.locator("#history")).to_contain_text("Rolled back to")
    wait_for_rereading(page)
    assert_accessible(page)
    page.goto(note)
    expect(insight).to_contain_text("Rejected by")
    expect(insomnia).to_have_count(0)
