from dataclasses import replace

import pytest

from ml_engine.crisis.definition import DEFAULT, is_among
from ml_engine.crisis.episodes import episodes_of
from ml_engine.crisis.weeks import labelled_weeks
from tests.engine.crisis.making import SUNDAY, contact, site, stay

MEDICAL = stay(10, 20, service="Cardiology", visit=1)
YEAR = [contact(0), contact(364)]


def episodes(events):
    return [(day - SUNDAY, end - SUNDAY) for _, day, end in episodes_of(events.crises).iter_rows()]


def labels(events, today=1000):
    weeks = labelled_weeks(events, SUNDAY + today)
    return dict(zip((weeks.rows.cutoff - SUNDAY).tolist(), weeks.target.tolist(), strict=True))


@pytest.mark.parametrize(
    ("tables", "expected"),
    [
        ({"visits": [stay(10, 20)]}, [(10, 20)]),
        ({"visits": [stay(10, 20, service="")]}, [(10, 20)]),
        ({"visits": [MEDICAL]}, []),
        ({"visits": [stay(10, 20, service="Environmental medicine")]}, []),
        ({"visits": [MEDICAL, stay(20, 30)]}, [(20, 30)]),
        ({"visits": [contact(10, "crisis")]}, [(10, 10)]),
        ({"visits": [contact(10, "crisis", attended=False)]}, []),
        ({"visits": [contact(10, "emergency", service="Liaison psychiatry")]}, [(10, 10)]),
        ({"visits": [contact(10, "emergency", service="Minor injuries"), contact(30)]}, []),
        ({"interventions": [{"day": 10, "name": "Suicide precautions"}]}, [(10, 10)]),
        ({"interventions": [{"day": 10, "name": "Suicide risk screening"}]}, []),
        ({"visits": [MEDICAL], "diagnoses": [{"day": 12, "code": "F23.1"}]}, [(12, 20)]),
        ({"visits": [MEDICAL], "diagnoses": [{"day": 25, "code": "F23.1", "visit": 1}]}, [(20, 20)]),
        (
            {"visits": [MEDICAL], "diagnoses": [{"day": 25, "code": "F23.1"}, {"day": 12, "code": "F41.1"}]},
            [],
        ),
        ({"patients": [{"death": 50}], "diagnoses": [{"day": 50, "code": "X70"}]}, [(50, 50)]),
        ({"patients": [{"death": 500}], "diagnoses": [{"day": 50, "code": "X70"}]}, []),
    ],
)
def test_the_default_definition(tables, expected):
    assert episodes(site(**tables)) == expected


def test_a_site_can_define_a_crisis_otherwise():
    own = replace(DEFAULT, crisis_contacts=False, psychiatric_words=["cardio"])
    assert episodes(site(own, visits=[MEDICAL, contact(50, "crisis"), stay(80, 90)])) == [(10, 20)]


def test_codes_match_by_beginning_and_by_range():
    listed = ["F32.3", "X60-X84"]
    assert all(is_among(code, listed) for code in ("F32.3", "f3231", "X60", "X71.0XXA", "X84.9"))
    assert not any(is_among(code, listed) for code in ("F32", "F32.2", "X59", "X85", ""))


def test_an_episode_starts_after_a_full_week_without_an_event():
    assert episodes(site(visits=[stay(0, 10), contact(17, "crisis")])) == [(0, 17)]
    assert episodes(site(visits=[stay(0, 10), contact(18, "crisis")])) == [(0, 10), (18, 18)]
    assert episodes(site(visits=[stay(0, 60), contact(5, "crisis"), contact(40, "crisis")])) == [(0, 60)]


def test_the_four_weeks_before_an_onset_are_targets_and_weeks_in_crisis_are_left_out():
    found = labels(site(visits=[*YEAR, stay(73, 85)]))
    assert [week for week, target in found.items() if target] == [49, 56, 63, 70]
    assert [week for week in range(0, 337, 7) if week not in found] == [77, 84, 91]


def test_weeks_whose_outcome_the_records_do_not_reach_are_left_out():
    assert max(labels(site(visits=YEAR))) == 364 - 28
    assert max(labels(site(visits=[*YEAR, contact(140), contact(147)]), today=150)) == 147 - 28


def test_no_week_follows_a_death_but_those_before_it_have_a_known_outcome():
    other = contact(364, patient=2)
    events = site(patients=[{"death": 100}], periods=[{"day": 0, "end": 100}], visits=[contact(0), other])
    assert max(labels(events)) == 98


def test_time_away_from_the_service_is_not_covered():
    found = labels(site(periods=[{"day": 0, "end": 100}, {"day": 200}], visits=YEAR))
    assert [week for week in found if 60 < week < 210] == [63, 70, 203]


def test_a_transfer_between_teams_leaves_no_gap():
    assert len(labels(site(periods=[{"day": 0, "end": 100}, {"day": 100}], visits=YEAR))) == 49


def test_an_open_admission_stays_a_crisis():
    assert max(labels(site(visits=[*YEAR, stay(100, None)]))) == 98
