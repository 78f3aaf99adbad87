import pytest
from django.core.management import call_command
from django.db import IntegrityError, transaction
from django.urls import reverse
from hypothesis import given, settings
from hypothesis import strategies as st

from clinic_app.alerts.models import Alert
from clinic_app.analysis import active
from clinic_app.analysis.evidence import Evidence, SplitText
from clinic_app.analysis.models import Correction, Reading
from clinic_app.analysis.selectors import upheld_findings
from clinic_app.analysis.standing import carried_over
from clinic_app.chart.presenters.note import NotePage, key_of
from clinic_app.records.notes import edit_note
from ml_engine.reader import Reader
from ml_engine.reader.analysis import Analysis, Mention
from tests.builders import make_user, run_jobs, signed_in, write_note

TEXT = "Reports suicidal ideation. Affect is flat. Attended with the dog."


@pytest.fixture
def note(patient):
    return write_note(patient, TEXT)


def codes(note):
    return set(upheld_findings().filter(note=note).values_list("code", flat=True))


def place(note, code):
    return key_of(note.findings.get(code=code))


def send(client, note, route, **fields):
    seen = {"revision_number": note.revision_number, "last_correction_id": NotePage(note).last_correction_id}
    return client.post(reverse(route, args=[note.patient_id, note.pk]), seen | fields, follow=True)


def revise(note, text, *, read=True):
    edit_note(actor=None, note=note, text=text, seen_version=note.version, fields=[])
    if read:
        run_jobs()
    note.refresh_from_db()


def reanalyse_with(monkeypatch, *mentions):
    class LaterReader(Reader):
        def __init__(self, folder):
            super().__init__(folder)
            self.version = "later"

        def read(self, texts, cohorts):
            return [Analysis(list(mentions), [], None) for _ in texts]

        read_forms = read

    monkeypatch.setattr(active, "Reader", LaterReader)
    active.loaded_reader.cache_clear()
    try:
        call_command("reanalyze")
        run_jobs()
    finally:
        active.loaded_reader.cache_clear()
    assert Reading.objects.get().model_version == "later"


def test_rejecting_changes_the_summary_and_alert_at_once_and_can_be_undone(browser, note, clinician):
    send(browser, note, "judge_finding", rejected=place(note, "suicidal.ideation"))
    note.refresh_from_db()
    assert (note.summary.suicidality_level, note.summary.suicidality_code) == (0, "")
    assert Alert.objects.values_list("state", "closed_by").get() == ("withdrawn", clinician.pk)

    send(browser, note, "judge_finding", undone=place(note, "suicidal.ideation"))
    assert "suicidal.ideation" in codes(note)
    assert Alert.objects.filter(state="open").exists()


def test_changing_replaces_the_concept(browser, note):
    send(browser, note, "name_finding", place=place(note, "affect.flat"), concept="affect.blunted")
    assert codes(note) == {"suicidal.ideation", "affect.blunted"}
    send(browser, note, "judge_finding", undone=place(note, "affect.blunted"))
    assert codes(note) == {"suicidal.ideation", "affect.flat"}


def test_an_added_disclosure_raises_an_alert(browser, patient):
    note = write_note(patient, "Rehomed the dog.")
    send(browser, note, "name_finding", words="rehomed  THE dog", concept="suicidal.preparation")
    assert Alert.objects.get().disclosures.get().sentence == "Rehomed the dog."


def test_a_syndromes_assertion_and_a_stated_gaf_can_be_changed(browser, patient):
    note = write_note(patient, "She fell on the stairs. GAF 45.")
    send(browser, note, "name_finding", place=place(note, "falls"), concept="falls:other_person")
    assert (
        "Enter the GAF" in send(browser, note, "name_finding", place=place(note, "gaf"), concept="gaf").text
    )
    send(browser, note, "name_finding", place=place(note, "gaf"), concept="gaf", gaf=54)
    note.refresh_from_db()
    assert (note.findings.get(code="falls").assertion, note.summary.stated_gaf) == ("other_person", 54)


@pytest.mark.parametrize(
    ("words", "message"), [("cat", "not in the note"), ("t", "more than once"), ("", "Select the words")]
)
def test_words_that_cannot_be_placed_are_refused(browser, note, words, message):
    assert message in send(browser, note, "name_finding", words=words, concept="mood.anxious").text
    assert not Correction.objects.exists()


def test_corrections_outlive_a_new_model(browser, note, monkeypatch):
    send(browser, note, "judge_finding", rejected=place(note, "suicidal.ideation"))
    send(browser, note, "judge_finding", confirmed=place(note, "affect.flat"))
    send(browser, note, "name_finding", words="the dog", concept="affect.bright")
    reanalyse_with(
        monkeypatch,
        Mention("suicidal.ideation", 0, 12, 0, 26, 0.9),
        Mention("mood.other", 43, 51, 43, 65, 0.9),
    )
    assert codes(note) == {"affect.flat", "affect.bright", "mood.other"}


def test_a_new_model_alone_does_not_withdraw_an_alert(note, monkeypatch):
    reanalyse_with(monkeypatch)
    assert Alert.objects.get().state == "open"


def test_a_correction_follows_its_sentence_through_revisions_that_were_never_read(browser, note):
    send(browser, note, "judge_finding", rejected=place(note, "affect.flat"))
    revise(note, f"Seen 🙂 at home.\n{TEXT}", read=False)
    revise(note, f"Late again. Seen 🙂 at home.\n{TEXT}")
    assert note.findings.get(code="affect.flat").rejected
    assert NotePage(note).for_review == []


def test_a_correction_whose_sentence_changed_is_put_up_for_review(browser, note):
    send(browser, note, "judge_finding", rejected=place(note, "suicidal.ideation"))
    revise(note, TEXT.replace("ideation.", "ideation every night."))
    assert "suicidal.ideation" in codes(note)
    [stranded] = NotePage(note).for_review
    assert stranded.sentence == "Reports suicidal ideation."
    send(browser, note, "dismiss_correction", correction_id=stranded.pk)
    assert NotePage(note).for_review == []


def test_a_correction_made_on_an_outdated_page_is_refused(browser, note, team):
    flat = place(note, "affect.flat")
    send(signed_in(make_user("expert", team)), note, "judge_finding", confirmed=flat)
    assert (
        "has just corrected" in send(browser, note, "judge_finding", rejected=flat, last_correction_id=0).text
    )
    revise(note, f"{TEXT} More.")
    assert "was revised" in send(browser, note, "judge_finding", rejected=flat, revision_number=1).text
    assert Correction.objects.count() == 1


def test_corrections_are_append_only(browser, note):
    send(browser, note, "judge_finding", confirmed=place(note, "affect.flat"))
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        Correction.objects.update(verdict="rejected")


SENTENCES = st.lists(
    st.sampled_from(["Denies SI.", "Low mood 🙂.", "He denies SI.", "Denies SI today.", "Slept well."]),
    max_size=6,
)


@settings(derandomize=True, max_examples=80, deadline=None)
@given(SENTENCES, SENTENCES, SENTENCES, SENTENCES)
def test_carried_evidence_covers_the_same_words_or_is_not_carried(before, after, new_before, new_after):
    old, new = (
        SplitText(" ".join([*a, "Denies SI.", *b])) for a, b in ((before, after), (new_before, new_after))
    )
    start = sum(len(each) + 1 for each in before)
    carried = carried_over(Evidence("suicidal.denied", start + 7, start + 9, start, start + 10), old, new)
    assert (carried is not None) == (
        (before + after).count("Denies SI.") == (new_before + new_after).count("Denies SI.")
    )
    if carried:
        assert new.text[carried.start : carried.end] == "SI"
        assert new.sentences_around(carried.start, carried.end) == (
            carried.sentence_start,
            carried.sentence_end,
        )
