from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml_engine.text import MAX_NOTE_BYTES, problem_with, split_sentences
from ml_engine.text.boundaries import LONGEST_SENTENCE

FRAGMENTS = ["SI", "no", "Plan", "MSE", "denies", "1.", "Dr", "[x]", "é🙂", *":.?-, \t\n", "\r\n", "\n\n"]
notes = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=40).map("".join)


def quotes(text):
    return [text[sentence.start : sentence.end] for sentence in split_sentences(text)]


def headings(text):
    return [sentence.heading for sentence in split_sentences(text)]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Slept well.", "Eating less."],
        ["no fever.", "low mood."],
        ["Seen by Dr. Okafor with Mrs. Lee.", "Calm."],
        ["Takes 2.5 mg b.i.d. with food.", "No rash."],
        ['She said "I am fine."', "Then she left."],
        ["Imaging shows ? old infarct."],
        ["Any voices? No."],
    ],
)
def test_stops_end_sentences_and_abbreviations_do_not(sentences):
    assert quotes(" ".join(sentences)) == sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["He denies any current\nsuicidal ideation."],
        ["Denies guilt,\nSI or HI."],
        ["no fever", "low mood"],
        ["No headache for the whole of the past week", "Hearing voices"],
        ["SI: denied", "Low mood"],
        ["Mood:\nLow", "Self-harm:", "Sleep: poor"],
        ["[ ] Voices", "[x] Poor sleep"],
        ["SI: yes\nPlan: overdose\nIntent: no", "HI: no"],
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_lines_are_joined_only_where_they_run_on(sentences, line_end):
    sentences = [sentence.replace("\n", line_end) for sentence in sentences]
    assert quotes(line_end.join(sentences)) == sentences


def test_capitals_wrapped_at_a_fixed_width_are_joined():
    text = "THE PATIENT WAS SEEN ON THE WARD THIS MORNING AND DENIES CURRENT\nSUICIDAL IDEATION."
    assert quotes(text) == [text]


def test_a_missing_space_still_ends_a_sentence():
    assert quotes("No SI.Hearing voices.") == ["No SI.", "Hearing voices."]


def test_section_headings_and_bullets_are_left_out_of_sentences():
    text = "HISTORY OF PRESENT ILLNESS:  Low.  Tired.\n\nPLAN\n1.  Review.\n- Bloods"
    assert quotes(text) == ["Low.", "Tired.", "Review.", "Bloods"]
    assert headings(text) == ["presenting", "presenting", "plan", "plan"]


def test_a_label_heads_the_rest_of_its_line_or_its_list():
    assert headings("Speech: Slow. Soft.\nCalm.") == ["", "speech", ""]
    assert headings("Denies:\n- voices\n- guilt\n\nTired.") == ["", "denies", "denies", ""]


def test_family_history_does_not_swallow_what_follows_it():
    assert headings("FHx: father had a stroke\nFeels suicidal") == ["family", ""]
    assert headings("Family history:\nOverdose: aunt\n\nFeels suicidal") == ["family", ""]


@given(notes)
def test_sentences_are_in_order_trimmed_and_never_overlap(text):
    assert all(quote and quote == quote.strip() for quote in quotes(text))
    assert all(first.end <= second.start for first, second in pairwise(split_sentences(text)))


@pytest.mark.parametrize("unit", ["a", "a ", "a,\n", ".", "a.", "a?", "SI: no\nPlan: no\n", " "])
def test_long_text_without_structure_is_cut_into_quotable_pieces(unit):
    assert all(len(quote) <= 2 * LONGEST_SENTENCE for quote in quotes(unit * (100_000 // len(unit))))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (" \r\n\ufeff", "empty"),
        ("PK\x03\x04\x00\x00", "binary"),
        ("\ufffd\x01\x02ab" * 50, "binary"),
        ("half a pair \ud83d", "binary"),
        ("é" * (MAX_NOTE_BYTES // 2 + 1), "1 MB"),
    ],
    ids=range(6),
)
def test_unacceptable_notes_are_named(text, cause):
    assert cause in problem_with(text)


@pytest.mark.parametrize("text", ["ok", "Page one\x0cPage two\x1a", "a" * MAX_NOTE_BYTES], ids=range(3))
def test_ordinary_notes_are_accepted(text):
    assert problem_with(text) is None
