from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from ml_engine.cohorts import prevalence
from ml_engine.cohorts.rows import Frailty
from ml_engine.cohorts.suppression import SUPPRESSED, dwindling, parts_of

QUICK = settings(max_examples=200, derandomize=True, deadline=None)
COUNT = st.integers(0, 12)
FEW = range(1, 5)


def shown(values):
    return [each for each in values if each != SUPPRESSED]


@QUICK
@given(st.lists(COUNT, min_size=1, max_size=8))
def test_no_two_steps_of_attrition_differ_by_a_few(removed):
    counts = [sum(removed[at:]) for at in range(len(removed))]
    result = dwindling(counts)
    assert all(each >= 5 for each in shown(result))
    assert not any(a - b in FEW for a, b in combinations(shown(result), 2))
    assert result[-1] == (counts[-1] if counts[-1] >= 5 else SUPPRESSED)


@QUICK
@given(st.lists(st.tuples(COUNT, COUNT), min_size=1, max_size=6))
def test_a_total_less_what_is_shown_is_never_a_few(groups):
    counts, sizes = [having for having, _ in groups], list(map(sum, groups))
    result = parts_of(counts, sizes)
    visible = [(count, size) for count, size in zip(result, sizes, strict=True) if count != SUPPRESSED]
    assert all(count >= 5 and size - count not in FEW for count, size in visible)
    if visible:
        assert sum(counts) - sum(shown(result)) not in FEW
        assert sum(sizes) - sum(counts) - sum(size - count for count, size in visible) not in FEW


def test_nothing_is_hidden_without_need():
    assert parts_of([30, 5, 12]) == [30, 5, 12]
    assert parts_of([30, 2, 12]) == [30, SUPPRESSED, SUPPRESSED]
    assert dwindling([40, 40, 35, 33]) == [40, 40, SUPPRESSED, 33]


def test_written_less_uncoded_cannot_give_away_the_few_who_are_coded():
    def falls(both):
        people = [Frailty(n, 80, "A", ["falls"] * (n < 20), ["falls"] * (n < both)) for n in range(50)]
        return prevalence.analyse(people).tables[0].rows[0]

    assert [falls(8)[name] for name in ("written", "coded", "written_only")] == [20, 8, 12]
    assert [falls(3)[name] for name in ("written", "coded", "coded_percent", "written_only")] == [20] + [
        SUPPRESSED
    ] * 3
