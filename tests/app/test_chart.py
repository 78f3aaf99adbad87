"""What the chart and note pages say, and what they must not."""

import html
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from hypothesis import given, settings
from hypothesis import strategies as st

from clinic_app.analysis.models import Finding
from clinic_app.chart.presenters.changes import Changes
from clinic_app.chart.presenters.note import NotePage, highlighted
from clinic_app.chart.presenters.ordering import CATEGORIES
from clinic_app.chart.presenters.syndromes import Syndromes
from clinic_app.chart.presenters.timeline import Timeline
from clinic_app.chart.presenters.trends import Trends
from clinic_app.jobs.models import Job
from clinic_app.records.notes import edit_note
from ml_engine import codebook
from tests.builders import days_ago, make_patient, run_jobs, write_note


def kinds(patient, category):
    row = next(row for row in Timeline(patient, None).rows if row.name == category)
    return [cell and cell.kind for cell in row.cells]


def codes(items):
    return {item.finding.code for item in items}


def test_the_timeline_has_every_category():
    assert sorted(CATEGORIES) == sorted(codebook.CATEGORIES)


def test_each_state_of_suicidality_is_kept_apart(patient):
    texts = [
        "Reports suicidal ideation.",
        "Denies SI.",
        "Suicidal ideation: unable to assess.",
        "Collected her prescription.",
        "No prior suicide attempts.",
    ]
    for days, text in enumerate(texts):
        write_note(patient, text, days=50 - days)
    write_note(patient, "Denies SI.", read=False)
    assert kinds(patient, "Suicidal") == ["abnormal", "normal", "neutral", None, "history", None]
    lanes = [point.value for point in Trends(patient).series["suicidality"]]
    assert lanes == ["1", "denied", "not_assessed", "not_documented", "not_documented", "unread"]


@pytest.mark.parametrize(
    ("prepare", "words"),
    [
        (lambda: None, "Waiting to be read"),
        (lambda: Job.objects.update(failed=True), "Reading failed"),
        (run_jobs, "Not read: no English text"),
    ],
)
def test_an_unread_revision_never_shows_the_last_ones_denial(browser, patient, prepare, words):
    note = write_note(patient, "Denies SI.")
    foreign = "La paciente refiere ánimo bajo y no duerme desde hace semanas. Tiene ideas de muerte."
    edit_note(actor=None, note=note, text=foreign, seen_version=1, fields=[])
    prepare()
    for url in ("/", reverse("chart", args=[patient.pk]), reverse("record", args=[patient.pk])):
        page = browser.get(url).text
        assert words in page
        assert "Denied" not in page
    assert Timeline(patient, None).rows == []


def test_a_scan_is_not_read(patient):
    assert NotePage(write_note(patient, "A scanned letter.", has_no_text=True)).progress == "unreadable"


def test_a_level_is_given_in_words_with_its_number(browser, patient):
    write_note(patient, "She wishes she were dead.")
    assert "Passive death wish (level 1)" in browser.get("/").text


def test_a_visits_column_is_the_union_of_its_notes(patient):
    visit = patient.visits.create(start=days_ago(0))
    write_note(patient, "Affect is flat.", visit=visit)
    write_note(patient, "Mood: depressed\nInsight: poor", visit=visit, is_form=True)
    assert [kinds(patient, each) for each in ("Affect", "Mood", "Insight")] == [["abnormal"]] * 3


def test_what_changed_since_the_last_note(patient):
    write_note(patient, "Affect is flat. Reports paranoia. Reports insomnia.", days=9)
    write_note(patient, "Affect is flat. Sleeping well. Denies hallucinations. Speech is pressured.", days=1)
    write_note(patient, "Hearing voices.", days=30)
    changes = Changes(patient)
    assert (codes(changes.new), codes(changes.continuing)) == ({"speech.pressured"}, {"affect.flat"})
    assert {item.finding.code: item.now and item.now.code for item in changes.not_repeated} == {
        "thought.paranoia": None,
        "sleep.insomnia": "sleep.normal",
    }


def test_a_syndrome_stays_ever_documented_and_a_relatives_never_is(patient):
    first = write_note(patient, "She fell on the stairs. Her mother had dementia.", days=300)
    last = write_note(patient, "She fell in the garden.", days=200)
    denial = write_note(patient, "No falls.", days=100)
    [falls] = Syndromes(patient).documented
    assert (falls.label, falls.first.note, falls.last.note, falls.later_denial.note) == (
        "Falls",
        first,
        last,
        denial,
    )


def test_conflicting_statements_stand_side_by_side(browser, patient):
    note = write_note(patient, "Denies SI. His wife says he talked about killing himself this morning.")
    page = browser.get(reverse("note", args=[patient.pk, note.pk])).context["page"]
    assert [each.quote[:9] for each in page.disclosures + page.denials] == ["His wife ", "Denies SI"]


def test_copied_text_is_marked_but_a_stock_phrase_is_not(patient):
    text = "She has been feeling depressed ever since the shop closed down. Denies SI."
    later, earlier = write_note(patient, text, days=1), write_note(patient, text, days=20)

    def sources(note):
        return {
            line.finding.code: line.copied_from for lines in NotePage(note).groups.values() for line in lines
        }

    assert sources(later) == {"mood.depressed": earlier, "suicidal.denied": None}
    assert set(sources(earlier).values()) == {None}


def test_markup_stays_text(browser, team):
    markup = "</script><img src=x>"
    patient = make_patient(team, family_name=markup, given_name=markup)
    note = write_note(patient, f"Reports suicidal ideation {markup} daily.", author=markup)
    routes = [("home", []), ("note", [patient.pk, note.pk])] + [
        (name, [patient.pk]) for name in ("chart", "chart_table", "record", "care")
    ]
    for name, ids in routes:
        assert "<img src=x" not in browser.get(reverse(name, args=ids)).text.lower()


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.text("a <&\r\n🙂", min_size=2), st.lists(st.tuples(st.integers(0, 99), st.integers(1, 9)), max_size=5)
)
def test_highlighting_leaves_the_text_exactly_as_it_was(text, spans):
    starts = [(start % len(text), length) for start, length in spans]
    findings = [
        Finding(code="mood.other", start=start, end=min(start + length, len(text)))
        for start, length in starts
    ]
    marked = highlighted(text, findings)
    assert html.unescape(re.sub("</?mark[^>]*>", "", marked)) == text
    covered = {position for each in findings for position in range(each.start, each.end)}
    assert len(html.unescape("".join(re.findall("<mark[^>]*>([^<]*)", marked)))) == len(covered)


def test_pages_take_a_fixed_number_of_queries(browser, patient, team):
    def queries():
        write_note(patient, "She fell at home. Reports suicidal ideation every day since she lost her job.")
        write_note(make_patient(team), "Reports suicidal ideation.")
        with CaptureQueriesContext(connection) as captured:
            for name, ids in [("home", []), ("chart", [patient.pk]), ("record", [patient.pk])]:
                browser.get(reverse(name, args=ids))
        return len(captured)

    assert len({queries() for _ in range(4)}) == 1
