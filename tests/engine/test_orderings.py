from hypothesis import given
from hypothesis import strategies as st

from ml_engine.reader.passages import Passage
from ml_engine.teaching.orderings import DEFAULT_ORDERING, Ordering, Sign, in_order

SIGNS = [
    Sign("Seen at home.", 900, 0.0),
    Sign("Mood is fair.", 2, 0.9),
    *(Sign(f"Reports QLM on day {day}.", 1, 0.0) for day in range(9)),
    *(Sign(f"Denies TOEL on day {day}.", 1, 0.0) for day in range(7)),
    *(Sign(f"Seen by Zebedee on day {day}.", 1, 0.0) for day in range(12)),
]


def first_words(signs, ordering, count):
    return [signs[place].text.split()[1] for place in in_order(ordering, signs)[:count]]


def test_frequency_and_uncertainty_put_their_own_first():
    assert [in_order(each, SIGNS)[0] for each in (Ordering.FREQUENCY, Ordering.UNCERTAINTY)] == [0, 1]


def test_random_order_follows_its_seed():
    assert in_order(Ordering.RANDOM, SIGNS, 1) == in_order(Ordering.RANDOM, SIGNS, 1)
    assert in_order(Ordering.RANDOM, SIGNS, 1) != in_order(Ordering.RANDOM, SIGNS, 2)


def test_the_default_varies_local_terms_ahead_of_names_and_stock_sentences():
    assert set(first_words(SIGNS, DEFAULT_ORDERING, 3)) == {"QLM", "TOEL"}


def test_the_default_moves_on_from_a_term_that_has_been_labelled():
    signs = [sign._replace(is_labelled="QLM" in sign.text and "8" not in sign.text) for sign in SIGNS]
    assert "QLM" not in first_words(signs, DEFAULT_ORDERING, 4)


@given(
    st.lists(st.builds(Sign, st.text(max_size=30), st.integers(0, 10**6), st.floats(0, 1), st.booleans())),
    st.sampled_from(Ordering),
)
def test_every_unlabelled_sign_comes_once(signs, ordering):
    assert sorted(in_order(ordering, signs)) == [at for at, sign in enumerate(signs) if not sign.is_labelled]


def test_the_reader_has_no_doubt_about_a_plain_sentence(reader):
    texts = [
        "Denies suicidal ideation.",
        "The car park is full.",
        "Perhaps a little flat or low, or tired.",
        "",
    ]
    plain, unrelated, vague, empty = reader.classifier.doubts([Passage("", text) for text in texts])
    assert max(plain, unrelated, empty) < vague <= 1
