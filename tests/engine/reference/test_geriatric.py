from math import isnan

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytest.importorskip("pycrfsuite")

from ml_engine import icd
from ml_engine.codebook import SYNDROMES
from ml_engine.evaluation.mcnemar import mcnemar
from ml_engine.reader.passages import Passage
from ml_engine.reader.training.examples import parse_line
from ml_engine.reference.geriatric.ablation import SMALL_GRID, ablation
from ml_engine.reference.geriatric.codes import SYNDROME_OF, codes_only
from ml_engine.reference.geriatric.crf import train_crf
from ml_engine.reference.geriatric.features import Feature, features_of
from ml_engine.reference.geriatric.novelty import out_of_vocabulary_rate, perplexity
from ml_engine.reference.notes import read_notes


@pytest.fixture(scope="module")
def crf(tiny):
    return train_crf(tiny)


def phrases(model, text):
    (note,) = read_notes(model, [text])
    return [(mention["code"], text[mention["start"] : mention["end"]]) for mention in note["syndromes"]]


def test_learns_from_a_tiny_set(crf):
    text = "Mrs Y fell in the garden. She uses a walker. Her son denies falls."
    assert phrases(crf, text) == [("falls", "fell"), ("walking_difficulty", "a walker")]


def test_the_code_list_mends_what_the_field_misses(crf, tiny):
    assert phrases(crf, "Problems include L89.152 today.") == [("pressure_ulcer", "L89.152")]
    assert phrases(train_crf(tiny, []), "Problems include L89.152 today.") == []


def test_codes_alone_are_read_in_both_systems():
    text = "Dementia (F03.90), falls E888.9 and S72.001A. Glucose 262, BMI 29.6, wound 707.03. Z46.6."
    assert phrases(codes_only, text) == [
        ("dementia", "F03.90"),
        ("falls", "E888.9"),
        ("pressure_ulcer", "707.03"),
        ("urinary_control", "Z46.6"),
    ]


def test_every_syndrome_has_well_formed_codes_in_both_systems():
    assert all(icd.normalised(system, code) == code for system, code in SYNDROME_OF)
    assert {(system, name) for (system, _), name in SYNDROME_OF.items()} == {
        (system, name) for system in icd.SHAPES for name in SYNDROMES
    }


def test_each_feature_is_given_only_when_asked_for():
    tokens = ["No", "falls", "R29.6", "5", "KG"]
    basic, full = (features_of("family", tokens, added) for added in ([], list(Feature)))
    assert {"word=falls", "-1:word=no", "-1:tag=DT", "-1:title", "+1:upper"} <= set(basic[1])
    assert {"numeric", "tag=CD"} <= set(basic[3])
    added = [set(more) - set(less) for more, less in zip(full, basic, strict=True)]
    assert added[1] == {"stem=fall", "negated", "section=family"}
    assert {"code", "codes=falls"} <= added[2]
    assert "unit" in added[4]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text(st.characters(), max_size=40))
def test_any_text_gives_offsets_within_it(crf, text):
    (verdict,) = crf([Passage("", f"{text} She fell {text}")])
    assert all(0 <= each.start < each.end <= 2 * len(text) + 10 for each in verdict.findings)


def test_the_ablation_shows_what_a_feature_adds():
    def under(heading, label, days):
        return [parse_line(f"{heading}|{{Dementia=dementia:{label}}} since {day}.|") for day in days]

    training, validation = (
        under("Family history", "other_person", days) + under("Diagnosis", "present", days)
        for days in (range(20), range(20, 40))
    )
    rows = {row.name: row for row in ablation(training, validation, SMALL_GRID[:1])}
    assert rows["Basic"].micro_f1 < 0.7
    assert rows["+ section"].micro_f1 == rows["+ section"].macro_f1 == 1
    assert rows["+ section"].p_value < 0.001
    assert rows["Codes only"].micro_f1 == 0


def test_mcnemar_counts_only_disagreements():
    first = [True] * 9 + [False] + [True] * 50
    second = [False] * 9 + [True] + [True] * 50
    assert mcnemar(first, second) == pytest.approx(2 * 11 / 1024)
    assert mcnemar(first, first) == 1


def test_new_wording_raises_both_measures_of_novelty():
    training = ["weight loss", "Weight loss", "lost weight"]
    assert out_of_vocabulary_rate(training, ["weight dropped", "lost weight"]) == 0.25
    assert perplexity(training, ["weight loss"]) < perplexity(training, ["loss lost"])
    # One word and the end each follow with probability (1 + 2/5) / 2.
    assert perplexity(["fell"], ["fell"]) == pytest.approx(1 / 0.7)
    assert isnan(perplexity(training, []))
