import pytest

from ml_engine.reader.gaf import stated_gaf
from ml_engine.text import split_sentences


def gaf_in(text):
    return stated_gaf(text, split_sentences(text))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("GAF 62", 62),
        ("GAF=40.", 40),
        ("AXIS V:  35.", 35),
        ("Axis V:\n58", 58),
        ("Axis 5 - gaf of 20/100", 20),
        ("Global Assessment of Functioning (GAF) score is estimated at 65.", 65),
        ("GAF: 51-60", 55),
        ("GAF 40/65", 40),
        ("GAF on 3/14/2021 was 44.", 44),
        ("Axis V: GAF 38 (best in the last year 75).", 38),
        ("Highest GAF in the past year 70, current GAF 42.", 42),
        ("GAF past year: 80; now: 50", 50),
        ("Axis V: Highest in past year 65. Current 30.", 30),
        ("Current GAF 45 highest past year 70", 45),
        ("GAF 25 on admission and 60 at discharge.", 60),
        ("GAF on admission was 25, on discharge 60.", 60),
        ("Discharge GAF: 55\nAdmission GAF: 20", 55),
        ("GAF of 33 on admission.", 33),
        ("GAF rose from 30 to 55.", 55),
        ("GAF 50, PHQ-9 now 12.", 50),
        ("GAF 48, to be seen in 2 weeks.", 48),
        ("GAF is 52, which is lower than last time.", 52),
        ("GAF = 0 (not enough information)", None),
        ("GAF deferred, review on day 10.", None),
        ("GAF 450", None),
        ("Goal: GAF above 60.", None),
        ("GAF was 70 last year.", None),
        ("Axis IV: 3 stressors.", None),
        ("He made 2 gaffes in 40 minutes.", None),
    ],
)
def test_the_score_for_now_is_taken(text, value):
    gaf = gaf_in(text)
    assert (gaf and gaf.value) == value


def test_the_score_has_its_span_and_sentence():
    text = "Calm 🙂.\r\nGAF is 45 today."
    gaf = gaf_in(text)
    assert text[gaf.start : gaf.end] == "45"
    assert text[gaf.sentence_start : gaf.sentence_end] == "GAF is 45 today."
