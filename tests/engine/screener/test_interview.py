from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml_engine.screener.bank import shipped_bank
from ml_engine.screener.formset import SHIPPED_FORMS, Audience, FormSet
from ml_engine.screener.interview import Interview, Verdict

BANK, FORMS = shipped_bank(), FormSet.from_text(SHIPPED_FORMS.read_text())


def lowest(item):
    return item.span[0]


def psychotic(item):
    return (
        4
        if (item.id.startswith("s") and item.id != "safety") or (item.psychotic_from and item.span[1] > 4)
        else lowest(item)
    )


def taken(reply, forms=FORMS, given=(), **options):
    answers = dict(given)
    while (interview := Interview(BANK, forms, answers, **options)).pending:
        assert interview.pending not in answers
        answers[interview.pending] = reply(BANK.items[interview.pending])
    return interview


def with_stage(name, forms=FORMS, **figures):
    stages = forms.stages["clinician"]
    stage = replace(stages[name], validation=replace(stages[name].validation, **figures))
    return replace(forms, stages={"clinician": stages | {name: stage}})


def test_an_estimate_comes_with_a_range_and_the_second_stage_at_chance_with_nothing():
    interview = taken(psychotic)
    assert interview.path[0] == "safety"
    assert 0.5 < interview.stage1.low < interview.stage1.probability < interview.stage1.high < 1
    assert (interview.stage2.verdict, interview.stage2.probability) == (Verdict.AT_CHANCE, None)


def test_a_second_stage_that_beats_chance_is_asked():
    interview = taken(psychotic, with_stage("stage2", low=0.7))
    assert interview.stage2.verdict == Verdict.ESTIMATE
    assert len(interview.path) > len(taken(psychotic).path)


def test_a_first_stage_at_chance_gives_no_probability():
    interview = taken(psychotic, with_stage("stage1", low=0.5))
    assert (interview.stage1.verdict, interview.stage1.probability) == (Verdict.AT_CHANCE, None)


@pytest.mark.parametrize("audience", Audience)
def test_no_psychotic_symptom_gives_no_group_and_is_said_only_after_asking(audience):
    interview = taken(lowest, audience=audience)
    assert interview.findings(rated_by_clinician=False)[0].verdict == Verdict.NO_PSYCHOSIS
    assert interview.stage1.probability is None
    assert {"saps7", "saps8", "saps20"} <= set(interview.path)


def test_a_skipped_check_is_not_a_denial():
    assert taken(lowest, given={"saps7": None}).stage1.verdict == Verdict.INCOMPLETE
    assert taken(psychotic, given={"bprs7": None}).stage1.verdict == Verdict.INCOMPLETE


def test_a_symptom_that_a_change_left_off_the_path_still_counts_as_reported():
    interview = taken(lowest, given={"saps5": 3})
    assert "saps5" not in interview.path
    assert interview.stage1.verdict == Verdict.ESTIMATE


@pytest.mark.parametrize("mood", ["bprs3", "bprs7"])
def test_marked_mood_cannot_be_distinguished_unless_the_forms_saw_psychotic_mood_disorders(mood):
    interview = taken(lambda item: 5 if item.id == mood else psychotic(item))
    assert (interview.stage1.verdict, interview.stage1.probability) == (Verdict.MARKED_MOOD, None)
    forms = replace(FORMS, card=replace(FORMS.card, comparison_is_psychotic=True))
    assert taken(psychotic, forms, {mood: 5}).stage1.verdict == Verdict.ESTIMATE


def test_one_skip_is_borne_and_many_are_not():
    first = taken(psychotic).path[1]
    assert taken(psychotic, given={first: None}).stage1.verdict == Verdict.ESTIMATE
    assert taken(lambda item: None).stage1.verdict == Verdict.INCOMPLETE


@pytest.mark.parametrize("audience", Audience)
def test_a_form_that_is_never_sure_stops_at_twelve_items_with_the_checks_among_them(audience):
    stage = FORMS.stages[audience]["stage1"]
    unsure = replace(stage, forms=[replace(stage.forms[0], decisive=99)])
    interview = taken(psychotic, replace(FORMS, stages={audience: {"stage1": unsure}}), audience=audience)
    assert len(interview.path[1:]) == 12
    assert {"bprs3", "bprs7"} <= set(interview.path)
    assert interview.stage1.verdict == Verdict.ESTIMATE


def test_a_persons_own_answers_give_no_estimate():
    findings = taken(psychotic, audience=Audience.PATIENT).findings(rated_by_clinician=False)
    assert findings[0].verdict == Verdict.UNCONFIRMED
    assert [each.probability for each in findings] == [None, None]


def test_the_whole_bank_is_asked_with_or_without_forms():
    assert taken(psychotic, whole_bank=True).stage1 == taken(psychotic).stage1
    interview = taken(lowest, None, whole_bank=True)
    assert (interview.path, interview.stage1.verdict) == (list(BANK.items), Verdict.NO_FORMS)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.randoms(use_true_random=False), st.sampled_from(Audience))
def test_any_answers_and_any_change_lead_to_an_end_without_a_repeat(chance, audience):
    def reply(item):
        assert item.question or audience == Audience.CLINICIAN
        return chance.choice([None, *(level.value for level in item.levels)])

    before = taken(reply, audience=audience)
    changed = chance.choice(before.path)
    after = taken(reply, given={**before.answers, changed: reply(BANK.items[changed])}, audience=audience)
    assert len(set(after.path)) == len(after.path)
    assert max(len(before.path), len(after.path)) <= 1 + 12
    assert after.path[: before.path.index(changed) + 1] == before.path[: before.path.index(changed) + 1]
