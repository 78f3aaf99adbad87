import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml_engine.screener import ScreenerError
from ml_engine.screener.bank import SHIPPED_BANK, parse_bank, shipped_bank

TEXT = SHIPPED_BANK.read_text()


def test_the_shipped_bank_has_anchors_for_every_level_and_questions_only_where_they_can_be_answered():
    items = shipped_bank().items
    assert len(shipped_bank().spans) == 124
    assert all(level.anchor for item in items.values() for level in item.levels)
    assert len({item.label for item in items.values()}) == len(items)
    assert all(items[each].question for each in ("safety", "saps1", "saps8", "sans16", "bprs3"))
    assert not any(items[each].question for each in ("sans1", "sans4", "saps26", "bprs16", "ymrs11"))


def test_every_item_about_suicide_alerts_above_its_lowest_level():
    for name in ("safety", "bprs4", "hamilton3"):
        lowest, *higher = shipped_bank().items[name].levels
        assert not lowest.alert
        assert all(level.alert for level in higher)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('version = "1"', "version = ", "not valid TOML"),
        ('version = "1"', "version = 1", "must be text"),
        ('version = "1"', f'version = "{"1" * 41}"', "up to 40"),
        ("[items.safety]", "[items.other]", "needs an item 'safety'"),
        (', 3 = "suicidal.intent"', "", "an alert for every level"),
        ('"suicidal.intent"', '"falls"', "can alert only with"),
        ("check = true", "", "check = true"),
        ("psychotic_from = 5", "psychotic_form = 5", "unknown key 'psychotic_form'"),
        ("psychotic_from = 5", "psychotic_from = 9", "threshold 9"),
        ("[items.saps1]", '[items."Saps 1"]', "lower-case"),
        ('scale = "nine"', 'scale = "ten"', "has no 'ten'"),
        ("value = 8", "value = 6", "steps of one"),
        ("anchors.3 =", "anchors.9 =", "level 3, has no 'anchor'"),
        ("Low mood", "Low\\u0000mood", "plain text"),
        ("# The item bank.", "#" + " " * 2**20, "up to 1 MB"),
        ('version = "1"', "version = " + "[" * 5000, "not valid TOML"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_bank_is_refused_with_the_cause(old, new, cause):
    assert old in TEXT
    with pytest.raises(ScreenerError, match=cause):
        parse_bank(TEXT.replace(old, new))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 120), st.sampled_from(["1", "[]", "[1]", "{}", "true", '""', "1.5", "2024-01-01"]))
def test_any_value_of_the_wrong_kind_is_refused_or_harmless(line, value):
    lines = TEXT.splitlines()
    lines[line] = f"{lines[line].partition('=')[0]}= {value}"
    try:
        bank = parse_bank("\n".join(lines))
    except ScreenerError:
        return
    assert bank.items["safety"].can_alert
