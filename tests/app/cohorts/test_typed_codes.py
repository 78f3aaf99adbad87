import pytest
from django.core.exceptions import ValidationError
from hypothesis import given, settings
from hypothesis import strategies as st

from clinic_app.cohorts.typed_codes import codes_in, covered_by


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("f32.x 296.2* F33.- F3x 295.xx F31%", "F32 296.2 F33 F3 295 F31"),
        ("F32 or f331", "F32 F33.1"),
        ("F20 \N{EN DASH} F22", "F20 F21 F22"),
        ("F08-10", "F08 F09 F10"),
        ("296.2x to 296.3x", "296.2 296.3"),
        ("F32.8-F33.1", "F32.8 F32.9 F33.0 F33.1"),
        ("W19.XXXA", "W19.XXXA"),
    ],
)
def test_codes_are_taken_as_protocols_write_them(typed, meant):
    assert [code for entry in codes_in(typed) for code in covered_by(entry)] == meant.split()


@settings(max_examples=300, derandomize=True)
@given(
    st.lists(st.sampled_from(["F2", "296", "0", "9", ".", "-", "~", "x", " ", "to", "A", "{"])).map("".join)
)
def test_what_is_accepted_covers_something_and_can_be_saved_again(typed):
    try:
        entries = codes_in(typed)
    except ValidationError:
        return
    assert all(map(covered_by, entries))
    assert codes_in(" ".join(entries)) == entries
