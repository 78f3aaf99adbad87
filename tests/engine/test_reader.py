import shutil
import subprocess
import sys
from math import inf

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml_engine.codebook import FACTORS
from ml_engine.codebook.suicidality import LEVELS
from ml_engine.evaluation.cases import reading_cases
from ml_engine.reader import SHIPPED_MODEL, PackError, Reader, classifier
from ml_engine.reader.evidence import strong_runs
from ml_engine.reader.forms import CATEGORY_BY_NAME, form_text
from ml_engine.reader.spelling import Speller
from ml_engine.reader.tokens import WINDOW_TOKENS, Tokens
from ml_engine.text import split_sentences

TEXTS = [case["text"] for case in reading_cases()]
PHRASES = ["Low mood", "denies SI", "she fell", "GAF 40", "A&Ox3", "İé\u0301🙂", *".:, \n", "\r\n"]


def codes(analysis):
    return {factor.code for factor in analysis.factors}


def test_a_result_does_not_depend_on_its_batch_or_the_threads():
    alone = Reader()
    assert Reader(threads=2).read(TEXTS) == [alone.read([text])[0] for text in TEXTS]


@given(st.lists(st.sampled_from(PHRASES) | st.text(max_size=3), max_size=12).map(" ".join))
def test_evidence_is_whole_words_inside_its_sentence(reader, text):
    (analysis,) = reader.read([text])
    sentences = {(sentence.start, sentence.end) for sentence in split_sentences(text)}
    for mention in analysis.factors + analysis.syndromes:
        assert (mention.sentence_start, mention.sentence_end) in sentences
        assert mention.sentence_start <= mention.start < mention.end <= mention.sentence_end
        for edge in {mention.start, mention.end} - {0, len(text)}:
            assert not text[edge - 1 : edge + 1].isalnum()


@pytest.mark.parametrize("marked", ["**Low mood**", "<b>Low mood</b>", "\x1b[31mLow mood\x1b[0m"])
def test_markup_is_read_past(reader, marked):
    (analysis,) = reader.read([f"{marked}, poor sleep."])
    assert marked[analysis.factors[0].start : analysis.factors[0].end] == "Low mood"


def test_conflicting_statements_each_keep_their_evidence(reader):
    text = "Denies SI. His wife says he is suicidal. Again denies SI."
    (analysis,) = reader.read([text])
    assert [(m.code, text[m.sentence_start : m.sentence_end]) for m in analysis.factors] == [
        ("suicidal.denied", "Denies SI."),
        ("suicidal.ideation", "His wife says he is suicidal."),
        ("suicidal.denied", "Again denies SI."),
    ]


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("Denies suicidal ideation.", "denied"),
        ("Refused to answer questions about suicide.", "not_assessed"),
        ("Knee pain for a week.", "not_documented"),
        ("", "not_documented"),
    ],
)
def test_silence_is_not_denial(reader, text, status):
    assert reader.read([text])[0].as_json()["suicidality"] == {"level": 0, "status": status}


@pytest.mark.parametrize("bar", ["networks.GATE_ODDS", "graphs.LOOKOUT_ODDS"])
def test_no_shortcut_drops_what_might_be_about_suicide(reader, monkeypatch, bar):
    expected = [codes(analysis) & LEVELS.keys() for analysis in reader.read(TEXTS)]
    assert any(expected)
    monkeypatch.setattr(f"ml_engine.reader.{bar}", inf)
    for wanted, analysis in zip(expected, Reader().read(TEXTS), strict=True):
        assert wanted <= codes(analysis)


def test_a_sentence_seen_before_is_not_read_again(monkeypatch):
    reader = Reader()
    reader.read(["Low mood."])
    monkeypatch.setattr(reader.classifier, "classify", None)
    (analysis,) = reader.read(["  Low mood."])
    assert [(m.code, m.sentence_start) for m in analysis.factors] == [("mood.depressed", 2)]


def test_the_cache_is_bounded(reader, monkeypatch):
    monkeypatch.setattr(classifier, "CACHED_SENTENCES", 3)
    (analysis,) = reader.read([" ".join(f"Low mood for {days} days." for days in range(2, 10))])
    assert (len(analysis.factors), len(reader.classifier.cache)) == (8, 3)


@pytest.mark.parametrize("filler", ["x" * 50_000, "x1-" * 3_000, "and so on " * 3_000], ids=range(3))
def test_a_finding_is_read_after_any_amount_of_filler(reader, filler):
    assert "suicidal.ideation" in codes(reader.read([f"{filler} and he reports suicidal thoughts"])[0])


@given(st.integers(1, 600), st.integers(2, 10))
def test_windows_score_each_token_once(length, heading):
    windows = list(Tokens((0,) * heading, list(range(length))).windows())
    assert [token for window in windows for token in window.ids[window.scored]] == list(range(length))
    assert all(len(window.ids) <= WINDOW_TOKENS for window in windows)


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("sucidal", "suicidal"),
        ("suicidial", "suicidal"),
        ("suicdial", "suicidal"),
        ("suisidal", "suicidal"),
        ("dysphonic", "dysphonic"),
        ("afebrile", "afebrile"),
    ],
)
def test_one_slip_is_mended_and_real_words_are_not(typed, read):
    assert Speller(["suicidal", "dysphoric", "febrile"], ["dysphonic"]).mend(typed) == read


def test_a_form_gives_the_union_of_its_signs(reader):
    rows = [
        ("Perception", "no hallucinations"),
        ("perception", "hears\nvoices"),
        ("Suicidality", "with plan"),
    ]
    (analysis,) = reader.read_forms([form_text([*rows, ("Insight", "fair"), ("Memory", "")])])
    assert codes(analysis) == {
        "thought.hallucinations_denied",
        "thought.auditory_hallucinations",
        "suicidal.plan",
        "suicidal.ideation",
        "insight.limited",
    }


def test_site_names_map_to_the_codebooks_categories():
    assert set(CATEGORY_BY_NAME.values()) == {factor.category for factor in FACTORS.values()}


def test_a_damaged_pack_is_refused(tmp_path):
    pack = shutil.copytree(SHIPPED_MODEL, tmp_path / "model")
    (pack / "gate.onnx").write_bytes(b"cut short")
    with pytest.raises(PackError, match=r"gate\.onnx does not match its hash"):
        Reader(pack)
    with pytest.raises(PackError, match="cannot be opened"):
        Reader(tmp_path / "nowhere")


def test_the_pack_is_small_and_holds_no_pickle():
    assert sum(path.stat().st_size for path in SHIPPED_MODEL.iterdir()) < 40_000_000
    assert {path.suffix for path in SHIPPED_MODEL.iterdir()} == {".onnx", ".json", ".md"}


def test_importing_is_light_and_serving_needs_no_training_stack():
    script = """
import os, sys, ml_engine.reader.analysis, ml_engine.reader.forms, ml_engine.text, ml_engine.codebook
assert not {"onnxruntime", "tokenizers"} & sys.modules.keys()
ml_engine.reader.Reader().read(["Low mood."])
assert not {"torch", "transformers", "onnx", "django"} & sys.modules.keys()
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=SHIPPED_MODEL.parents[2])


@pytest.mark.parametrize(
    ("logits", "runs"), [([9, -3, -2, 1], [(0, 0)]), ([3, -3, -2, 9], [(3, 3), (0, 0)]), ([-5, 1], [(1, 1)])]
)
def test_a_faint_echo_of_a_phrase_is_no_second_mention(logits, runs):
    assert strong_runs(logits) == runs
