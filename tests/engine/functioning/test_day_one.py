import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml_engine.functioning.masking import axis_spans, without_scores
from ml_engine.functioning.statements import KEY_WORDS, statements_in, wordings_by_key_word
from ml_engine.functioning.weighing import AREAS, WEIGHTS, Sign, reasons_from, severe_probability
from ml_engine.functioning.wordings import lines_of

ILL = "He hears voices and has stopped washing. He lost his job last week. Judgment is poor."
WELL = "Mood is euthymic. Denies SI. She works full-time and sees her friends at weekends."
SCORES = [
    "GAF 25.",
    "GAF: 85",
    "gaf=5.",
    "GAF45.",
    "G.A.F. 45.",
    "**GAF:** 45/100",
    "AXIS V:  Current GAF 31-40, highest in the past year 75.",
    "Axis V: 30. Highest in past year 65.",
    "Axis 5 - fifty-five.",
    "Axis V:\n58",
    "AXIS V: .",
    "Her Global Assessment of Functioning (GAF) score is estimated at 65.",
    "GAF 20 on admission and 60 at discharge.",
    "GAF 45 (suicidal ideation, unable to keep a job).",
    "I would put the GAF at 44 today.",
    "GAF in my clinical opinion 35.",
    "She scored 45 on the GAF.",
    "CGAS 40.",
]


def probability(reader, text):
    return reader.read([text])[0].as_json()["functioning"]["severe_probability"]


def test_serious_illness_is_put_above_a_settled_life_and_each_has_its_reasons(reader):
    assert probability(reader, WELL) < 0.2 < 0.8 < probability(reader, ILL)
    reasons = reasons_from(reader.read([ILL])[0].functioning.signs)
    quoted = {reason.words: ILL[reason.sign.start : reason.sign.end] for reason in reasons}
    assert quoted["Not looking after themselves"] == "stopped washing"
    assert quoted["Unable to work or study"] == "lost his job"


@pytest.mark.parametrize(
    "text",
    ["Did not attend.", "Low mood.", "GAF 20.", "Admitted to the ward with pneumonia. Alert. Doing well."],
)
def test_a_note_that_says_too_little_has_no_estimate(reader, text):
    assert probability(reader, text) is None


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize("layout", ["{} Plan: review.", "\n{}\nPLAN: Review in 2 weeks.", "{}"])
def test_a_stated_score_leaves_no_trace(score, layout):
    gap = "" if layout.startswith("\n") else " "
    masked = without_scores(ILL + gap + layout.format(score)).text
    assert masked == ILL + layout.replace("\n{}", "").format("")


def test_the_estimate_is_the_same_whatever_is_stated(reader):
    for note in (ILL, WELL):
        assert {probability(reader, f"{note}\n{score}") for score in SCORES} == {probability(reader, note)}


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Low mood, GAF 45.", "Low mood."),
        ("A man with a GAF of 30 is hearing voices.", "A man is hearing voices."),
        ("GAF 45 and she is suicidal.", " and she is suicidal."),
        ("GAF 50.\n1. Admit to the ward.", "\n1. Admit to the ward."),
        ("GAF 50.\nOn discharge:\nCalm.", "\nOn discharge:\nCalm."),
        ("He made 2 gaffes and sold sofas.", "He made 2 gaffes and sold sofas."),
    ],
)
def test_the_words_around_a_score_stay(text, left):
    assert without_scores(text).text == left


@settings(derandomize=True, max_examples=150)
@given(st.lists(st.sampled_from([*SCORES, "Low mood", "İ🙂", *" \n.,(", "\r\n"]), max_size=12).map("".join))
def test_what_is_left_maps_back_to_the_note(text):
    mask = without_scores(text)
    assert "".join(text[slice(*mask.original(at, at + 1))] for at in range(len(mask.text))) == mask.text


def test_reasons_after_a_score_point_at_their_own_words(reader):
    text = f"İ🙂 GAF 45.\r\nShe  has\n  stopped   washing. Axis V: 40. {ILL}"
    signs = reader.read([text])[0].functioning.signs
    assert {"stopped   washing", "lost his job"} <= {text[sign.start : sign.end] for sign in signs}


def test_the_axis_section_is_found():
    text = "Calm.\nAxis I: Mania. Cannabis use.\nAxis II: None.\nAxis IV: Debts. She will return."
    assert "".join(text[start:end] for start, end in axis_spans(text)) == text[6 : text.index(". She")]


@pytest.mark.parametrize(
    ("sentence", "codes"),
    [
        ("She is unable to work.", "work.unable"),
        ("He has not been able to hold down a job since March.", "work.unable"),
        ("He is not working.", "work.none"),
        ("The tablets are not working.", ""),
        ("She no longer works as a nurse.", "work.none"),
        ("She hopes to get back to work.", ""),
        ("He lost his job in 2009.", ""),
        ("He was fired two years ago but now works as a driver.", "work.kept"),
        ("Unemployed since 2019.", "work.none"),
        ("Her husband lost his job.", ""),
        ("She lives with her brother, who is unemployed.", ""),
        ("She lives with her brother and is unemployed.", "work.none"),
        ("His mother says he has stopped washing.", "self_care.neglected"),
        ("No evidence of self-neglect.", ""),
        ("She does not need help with dressing.", "self_care.kept"),
        ("Denies debt, eviction or homelessness.", ""),
        ("He is afraid of becoming homeless.", ""),
        ("No job, homeless, has no friends.", "work.none housing.none relationships.cut_off"),
        ("She has a close relationship with her sister.", "relationships.kept"),
        ("We will admit her to the psychiatric unit.", "care.inpatient"),
        ("He does not meet criteria for inpatient care.", ""),
        ("If this fails she may need inpatient care.", ""),
        ("She was admitted to a psychiatric ward as a teenager.", ""),
        ("Restraints: none.", ""),
    ],
)
def test_a_statement_counts_only_if_it_holds_for_the_patient_now(sentence, codes):
    assert {sign.code for sign in statements_in(sentence)} == set(codes.split())


def test_family_history_is_not_the_patients(reader):
    (analysis,) = reader.read(["Family history: Schizophrenia, homelessness."])
    assert analysis.functioning.signs == []


def test_a_discharge_summary_is_rated_for_the_day_of_leaving(reader):
    summary = (
        f"{ILL}\n\nHospital course: He settled.\n\nCondition on discharge: Much improved, mood euthymic."
    )
    assert probability(reader, summary) < 0.5 < probability(reader, ILL)


def test_every_wording_compiles_and_has_a_weight_and_a_key_word():
    wordings = {rank: each for ranked in wordings_by_key_word().values() for rank, each in ranked.items()}
    assert all(each.pattern and each.code in WEIGHTS for each in wordings.values())
    assert all(KEY_WORDS.search(line) for line in lines_of("statements.txt"))
    assert {each.area for each in WEIGHTS.values()} == set(AREAS)


@settings(derandomize=True)
@given(st.lists(st.sampled_from(list(WEIGHTS)), min_size=3), st.sampled_from(list(WEIGHTS)))
def test_one_more_symptom_never_lowers_the_estimate_and_order_does_not_count(codes, added):
    signs = [Sign(code, at, at + 1) for at, code in enumerate(["suicidal.plan", *codes])]
    before = severe_probability(signs)
    assert severe_probability(signs[::-1]) == before
    assert WEIGHTS[added].weight < 0 or severe_probability([*signs, Sign(added, 0, 1)]) >= before
