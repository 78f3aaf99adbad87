from datetime import date, timedelta

import numpy as np
import pytest

from ml_engine.functioning.cohorts import Criteria, History
from ml_engine.functioning.estimate import Cohort
from ml_engine.functioning.examples import Target, is_test_patient
from ml_engine.functioning.measuring import threshold_for
from ml_engine.functioning.preprocessing import is_antipsychotic, simplified


def day(number):
    return date(2020, 1, 1) + timedelta(number)


def test_the_papers_preprocessing_keeps_negations_and_names_drugs_by_group():
    sentence = "<p>She isn't on Zyprexa 10 mg, and has no voices.</p>"
    (words,) = simplified(sentence)
    assert [word.text for word in words] == ["isn't", "antipsychotic", "mg", "no", "voices"]
    assert sentence[words[1].start : words[1].end] == "Zyprexa"


@pytest.mark.parametrize(("count", "lengths"), [(0, []), (30, [30]), (31, [15, 16]), (75, [25, 25, 25])])
def test_sentences_over_thirty_words_are_cut_into_pieces_of_at_most_twenty_five(count, lengths):
    assert [len(piece) for piece in simplified("word " * count)] == lengths


def test_lithium_is_not_an_antipsychotic():
    assert is_antipsychotic("Olanzapine 10mg nocte")
    assert not is_antipsychotic("Lithium carbonate 400 mg")


def test_a_patient_joins_a_cohort_on_the_day_that_the_record_shows_it():
    courses = [(day(0), day(40)), (day(60), day(200))]
    history = History(date(1990, 1, 1), {Cohort.BIPOLAR: {day(10), day(50)}}, courses)
    assert [history.cohort_on(day(each), Criteria()) for each in (89, 90)] == ["general", "bipolar"]
    with_hindsight = [history.cohort_on(day(each), Criteria(), day(999)) for each in (9, 10)]
    assert with_hindsight == ["general", "bipolar"]
    for stricter in (Criteria(coded_visits=3), Criteria(antipsychotic_months=7), Criteria(youngest_age=31)):
        assert history.cohort_on(day(999), stricter) == "general"
    history.coded[Cohort.SCHIZOPHRENIA] = {day(300), day(310)}
    assert [history.cohort_on(day(each), Criteria()) for each in (305, 310)] == ["bipolar", "schizophrenia"]


def test_a_threshold_meets_its_target():
    probability = np.linspace(0.01, 1, 100).round(2)
    severe = np.arange(100) % 5 == 0
    sensitive = threshold_for(severe, probability, Target.SENSITIVITY, 0.8)
    assert (probability[severe] >= sensitive).mean() == 0.8
    assert (probability >= threshold_for(severe, probability, Target.REFERRAL_RATE, 0.07)).mean() == 0.07


def test_a_third_of_patients_are_for_testing():
    assert np.mean([is_test_patient(each) for each in range(3000)]) == pytest.approx(1 / 3, abs=0.03)
