import pytest

from ml_engine.text.language import is_foreign


@pytest.mark.parametrize(
    "text",
    [
        "Der Patient ist wach und orientiert, keine Suizidgedanken, die Stimmung ist gedrückt.",
        "La paciente refiere ánimo bajo y no duerme desde hace semanas. Niega ideación suicida.",
        "Пациент подавлен, плохо спит, суицидальные мысли отрицает.",
        "患者情绪低落，睡眠差，否认自杀意念，食欲下降两周。",  # noqa: RUF001
    ],
)
def test_other_languages_are_noticed(text):
    assert is_foreign(text)


@pytest.mark.parametrize(
    "text",
    [
        "SI: no\nAH: yes\nHI: nil",
        "A&Ox3, NAD, euthymic, linear, no SI/HI/AVH, I/J fair, sertraline 100 mg po qd, f/u 4 wk, RTC prn",
        "Anhedonia, insomnia, anergia, amotivation, alogia, catatonia, paranoia, akathisia",
        'Seen with an interpreter. She said "no quiero vivir más, estoy muy cansada de todo", and wept.',
    ],
)
def test_shorthand_and_quotations_are_still_english(text):
    assert not is_foreign(text)


def test_one_english_sentence_is_enough_for_a_note_to_be_read():
    assert not is_foreign("La paciente refiere ánimo bajo y no duerme. " * 40 + "Reports suicidal ideation.")
