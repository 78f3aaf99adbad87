"""The note-level rules, given findings marked as in the corpus, so that no model is involved."""

from itertools import accumulate

import pytest

from ml_engine.codebook import FACTORS
from ml_engine.codebook.relations import IMPLIED, OVERRULED, RESOLUTIONS
from ml_engine.reader.analysis import Mention
from ml_engine.reader.labels import parts_of
from ml_engine.reader.rules import settle_factors, settle_syndromes
from ml_engine.reader.training.examples import parse_line
from ml_engine.text import split_sentences

SI, NO_SI = "{suicidal thoughts=suicidal.ideation}", "{denies SI=suicidal.denied}"
VOICES, NO_VOICES = "{voices=thought.auditory_hallucinations}", "{No AVH=thought.hallucinations_denied}"


def settled(marked):
    """The codes left after the rules, without their categories."""
    note = parse_line(f"|{marked}|")
    sentences = split_sentences(note.text)
    mentions = []
    for part, end in zip(note.parts, accumulate(len(part.text) for part in note.parts), strict=True):
        for code, assertion in map(parts_of, part.labels):
            around = next(sentence for sentence in sentences if sentence.end >= end)
            mentions.append(
                Mention(code, end - len(part.text), end, around.start, around.end, 1.0, assertion)
            )
    factors = settle_factors(note.text, sentences, [m for m in mentions if m.code in FACTORS])
    syndromes = settle_syndromes(note.text, sentences, [m for m in mentions if m.code not in FACTORS])
    return [mention.code.rpartition(".")[2] for mention in factors + syndromes]


@pytest.mark.parametrize(
    "note",
    [
        f"Admitted with {SI}.\n\nCONDITION ON DISCHARGE: She {NO_SI}.",
        f"HPI: He reports {SI} today.\n\nMental status at discharge: He {NO_SI}.",
        f"HPI: He had {SI}.\n\nHOSPITAL COURSE: He settled and {NO_SI}.",
        f"HOSPITAL COURSE: She had {SI}. By the third day she {NO_SI}.",
        f"She developed {SI}. Two weeks later she {NO_SI}. She was discharged home.",
        f"He had {SI}. He is {{no longer suicidal=suicidal.denied}}.",
        f"He has had {SI}. He {NO_SI} at present.",
    ],
)
def test_ideation_that_is_later_resolved_becomes_history(note):
    assert settled(note) == ["history_ideation", "denied"]


@pytest.mark.parametrize(
    "note",
    [
        f"HPI: He was admitted with {SI}.\n\nMSE: He {NO_SI} at this time.",
        f"Wife says he has had {SI}. He {NO_SI} today.",
        f"She has had {SI} for the past few days. She {NO_SI} now.",
        f"She had {SI} last night. An hour later she {NO_SI}. She was discharged home.",
        f"He was discharged in May. He describes {SI}. After two hours he {NO_SI}.",
        f"HPI: She had {SI}.\n\nHOSPITAL COURSE: On admission she {NO_SI}.",
        f"DISCHARGE CONDITION: Nurses heard him voice {SI}. He {NO_SI}.",
    ],
)
def test_a_current_disclosure_is_never_negated_away(note):
    assert settled(note) == ["ideation", "denied"]


def test_ideation_that_returns_is_current():
    note = f"HOSPITAL COURSE: She had {SI}. A week later she {NO_SI}. The next day she had {SI} again."
    assert settled(note) == ["history_ideation", "denied", "ideation"]


@pytest.mark.parametrize(
    ("story", "left"),
    [
        (
            "She {tried to drown=suicidal.attempt}. Five years later she was referred again.",
            "history_attempt",
        ),
        ("She {tried to drown=suicidal.attempt}. Five years later she remained well.", "attempt"),
        (
            "She was brought in after {an overdose=suicidal.attempt}. Years later she was readmitted.",
            "attempt",
        ),
    ],
)
def test_an_attempt_in_an_earlier_episode_is_history(story, left):
    assert settled(f"She is a baker. She is married. She has asthma. {story}") == [left]


def test_acts_stay():
    assert settled(f"He {{took an overdose=suicidal.attempt}}.\n\nAt discharge: He {NO_SI}.") == [
        "attempt",
        "denied",
    ]


@pytest.mark.parametrize(
    ("outcome", "left"),
    [
        ("At the one-year follow-up he remained in remission.", ["history_hallucinations"]),
        ("At the one-year follow-up he had not fully recovered.", ["auditory_hallucinations", "anxious"]),
    ],
)
def test_a_full_recovery_ends_what_came_before(outcome, left):
    assert settled(f"He heard {VOICES} and was {{anxious=mood.anxious}}. {outcome}") == left


@pytest.mark.parametrize(
    ("outcome", "left"),
    [
        ("The drug was stopped. Within two weeks the symptoms had disappeared.", "history_ideation"),
        ("She had ECT and achieved remission. She was discharged.", "history_ideation"),
        ("These thoughts did not recur.", "history_ideation"),
        ("Lorazepam was given and her symptoms resolved.", "ideation"),
        ("Over a week her symptoms resolved. She was transferred to a psychiatric unit.", "ideation"),
        ("Her lymphoma went into remission two years ago.", "ideation"),
        ("After six weeks she had not returned to her baseline.", "ideation"),
        ("Her symptoms resolved in a week.\n\nMSE: Tearful.", "ideation"),
    ],
)
def test_ideation_ends_with_an_illness_only_if_the_end_has_lasted(outcome, left):
    assert settled(f"She developed {SI}. {outcome}") == [left]


def test_the_end_of_an_illness_leaves_what_is_told_in_the_present():
    assert settled(f"She has {SI}. She had flu last month and the symptoms resolved.") == ["ideation"]


@pytest.mark.parametrize(
    ("note", "left"),
    [
        ("His daughter is ill. She {took an overdose=suicidal.attempt}.", []),
        ("Her first husband drank. He lost his job. He {took an overdose=suicidal.attempt}.", []),
        ("His son is ill. He {took an overdose=suicidal.attempt}.", ["attempt"]),
        (f"His wife came too. She is sure that he has {SI}.", ["ideation"]),
        (f"His wife came too. She reports {SI} for a week.", ["ideation"]),
        (f"His wife came too. She is worried about {SI}.", ["ideation"]),
        (f"His wife came too. She is frightened by the {SI}.", ["ideation"]),
        (f"Her son phoned. He fears that the {SI} are back.", ["ideation"]),
    ],
)
def test_a_pronoun_is_a_relatives_only_where_it_cannot_be_the_patients(note, left):
    assert settled(note) == left


@pytest.mark.parametrize(
    ("story", "left"),
    [
        ("He {took an overdose=suicidal.attempt}.", "history_attempt"),
        ("He {took an overdose=suicidal.attempt} last night.", "attempt"),
        ("He {took an overdose=suicidal.attempt} again.", "attempt"),
        ("He {took an overdose=suicidal.attempt}. On arrival he was drowsy.", "attempt"),
    ],
)
def test_an_undated_act_takes_the_time_of_the_sentence_before(story, left):
    assert settled(f"Ten years ago he lost his farm. {story} He {NO_SI}.") == [left, "denied"]


def test_an_examination_outdates_a_fleeting_state_in_the_story():
    assert settled(f"HPI: There were {VOICES}.\n\nMSE: {NO_VOICES}.") == [
        "history_hallucinations",
        "hallucinations_denied",
    ]
    assert settled(f"HPI: He hears {VOICES}.\n\nMSE: {NO_VOICES}.") == ["auditory_hallucinations"]


def test_a_plan_also_sets_ideation_once():
    assert settled("{Plans to jump=suicidal.plan}.") == ["ideation", "plan"]
    assert settled(f"Has {SI} and {{plans to jump=suicidal.plan}}.") == ["ideation", "plan"]


def test_the_specific_factor_replaces_the_general():
    assert settled("{Poor sleep=sleep.insomnia}, {wakes at 4=sleep.early_waking}.") == ["early_waking"]


@pytest.mark.parametrize(
    ("note", "left"),
    [
        ("Six months after a lap band. {Lost 20 kg=weight_loss:present}.", []),
        ("Lap band in 1999. {Lost 20 kg=weight_loss:present} without trying.", ["weight_loss"]),
        ("{Lives alone=social_support_lack:present}.", ["social_support_lack"]),
    ],
)
def test_a_syndrome_is_read_in_the_light_of_the_note(note, left):
    assert settled(note) == left


def test_the_rule_tables_name_only_real_factors():
    named = {*IMPLIED, *IMPLIED.values(), *OVERRULED, *RESOLUTIONS}.union(*OVERRULED.values())
    for resolution in (resolution for each in RESOLUTIONS.values() for resolution in each):
        named |= resolution.by | {resolution.becomes} - {None}
    assert named <= FACTORS.keys()
