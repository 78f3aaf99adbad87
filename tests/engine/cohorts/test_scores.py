from ml_engine.codebook import CATEGORIES, FACTORS
from ml_engine.cohorts import rdoc
from ml_engine.cohorts.scores import SCORES
from ml_engine.cohorts.vectors import vector_of


def test_the_definitions_name_only_what_is_in_the_codebook():
    for score in SCORES.values():
        assert set(score.codes) <= FACTORS.keys()
        assert set(score.core) <= score.items.keys()
    assert rdoc.PLACES.keys() - FACTORS.keys() == set(CATEGORIES)


def test_a_score_counts_items_and_is_zero_only_when_documented():
    depression = SCORES["depression"]
    assert depression.of(vector_of(["mood.depressed", "affect.tearful", "sleep.insomnia", "site.own"])) == 2
    assert depression.of(vector_of(["mood.euthymic"])) == 0
    assert (
        depression.of(vector_of(["speech.normal", "suicidal.history_attempt", "mood.not_assessed"])) is None
    )


def test_a_departure_needs_a_core_symptom_and_no_diagnosis_that_explains_it():
    mania = SCORES["mania"]
    manic = vector_of(["mood.elevated", "speech.pressured", "sleep.decreased_need"])
    assert mania.departs_from(["F33.1"], manic)
    assert not mania.departs_from(["F33.1", "F31.9"], manic)
    assert not mania.departs_from(
        ["F33.1"], vector_of(["mood.irritable", "speech.rapid", "attention.distractible"])
    )


def test_a_domain_that_was_not_examined_is_not_zero():
    vector = vector_of(["sleep.normal", "mood.depressed", "mood.anxious", "memory.not_assessed"])
    assert rdoc.abnormal_by_domain(vector) == {"Arousal and regulation": 0, "Negative valence": 2}
