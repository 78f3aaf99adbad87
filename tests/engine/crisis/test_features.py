import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import LatentDirichletAllocation

from ml_engine.crisis.catalogue import FEATURES, NEVER, named_in
from ml_engine.crisis.concepts import topic_shares
from ml_engine.crisis.episodes import episodes_of
from ml_engine.crisis.features import feature_table
from ml_engine.crisis.histories import Histories
from ml_engine.crisis.history import Rows
from ml_engine.crisis.modelfile import Vocabulary
from tests.engine.crisis.making import SUNDAY, contact, features, site, stay

CUTOFF = 140
CODES = ["mood.depressed", "sleep.nightmares", "falls", "medication:lithium", "own:C1"]
VOCABULARY = Vocabulary(CODES, CODES, [1.0, 2.0, 1.5, 1.2, 3.0], [[5, 1, 1, 2, 1], [1, 4, 2, 1, 3]])
# Crowded about the cut-off, so that many stays span it and many entries just miss it.
days = st.sampled_from([CUTOFF + offset for offset in (-3, 1, 0, -9, -20, 8, -40, -100, 30)])


def rows_of(**columns):
    dated = {"patient": st.sampled_from([1, 2]), "day": days, "recorded": st.none() | days}
    return st.lists(st.fixed_dictionaries(dated | columns), min_size=4, max_size=8)


def lasting(rows, key):
    return [row | {"end": row["end"] and row["day"] + row["end"], key: at} for at, row in enumerate(rows)]


def known_by(cutoff, rows):
    """What the tables held on that day: no later row, and no end that had not come."""
    kept = [row for row in rows if max(row["day"], row["recorded"] or 0) <= cutoff]
    return [row | {"end": None} if (row.get("end") or 0) > cutoff else row for row in kept]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    visits=rows_of(
        end=st.sampled_from([12, 3, 45, 1, None]),
        kind=st.sampled_from(["inpatient", "inpatient", "crisis", "emergency", "outpatient"]),
        service=st.sampled_from(["", "Surgery"]),
        attended=st.sampled_from([True, True, False]),
        gaf=st.none() | st.integers(1, 100),
        cgi_s=st.none() | st.integers(1, 7),
    ),
    diagnoses=rows_of(code=st.sampled_from(["F23", "F10", "F31"]), secondary=st.booleans()),
    interventions=rows_of(name=st.sampled_from(["Suicide watch", "Group"])),
    referrals=rows_of(),
    medications=rows_of(end=st.none() | st.integers(1, 60), name=st.just("Lithium 400 mg")),
    notes=rows_of(suicidality=st.none() | st.integers(0, 4)),
    concepts=rows_of(code=st.just("C1")),
)
def test_later_records_change_no_feature(**tables):
    tables["visits"] = [
        row if row["kind"] == "inpatient" else row | {"end": None}
        for row in lasting(tables["visits"], "visit")
    ]
    tables["medications"] = lasting(tables["medications"], "id")
    tables["diagnoses"] = [row | {"icd10": row["code"]} for row in tables["diagnoses"]]
    tables["notes"] = [row | {"note": at} for at, row in enumerate(tables["notes"])]
    findings = [{"note": at, "code": CODES[at % 3]} for at in range(8)]
    rows = Rows(np.array([1, 1, 2, 2]), SUNDAY + np.array([70, CUTOFF, 70, CUTOFF]))

    def table(tables, **later):
        people = [{"patient": 1, "birth": -9000, "sex": "female"} | later, {"patient": 2}]
        events = site(patients=people, findings=findings, **tables)
        return feature_table(Histories(events), rows, [*FEATURES, *VOCABULARY.feature_names()], VOCABULARY)

    then = {name: known_by(CUTOFF, each) for name, each in tables.items()}
    np.testing.assert_array_equal(table(tables, death=CUTOFF + 1), table(then))


@settings(max_examples=30, deadline=None, derandomize=True)
@given(rows_of(end=st.integers(1, 30)))
def test_once_everything_is_entered_the_features_count_the_true_episodes(rows):
    events = site(visits=[row | {"patient": 1, "kind": "inpatient"} for row in lasting(rows, "visit")])
    assert features(events, 400, "episodes") == [len(episodes_of(events.crises))]


def test_the_portable_set_has_thirty_features():
    assert len(named_in("portable")) == 30


def test_crises_are_counted_from_the_end_of_the_last_episode():
    events = site(visits=[stay(0, 9), contact(100, "crisis"), stay(103, 119)])
    names = [
        "weeks_since_crisis",
        "episodes",
        "last_crisis_days",
        "last_crisis_events",
        "last_stay_days",
        "last_gap",
    ]
    assert features(events, 140, *names) == [3, 2, 20, 2, 17, 13]
    assert features(events, 112, "weeks_since_crisis", "last_stay_days") == [0, 10]
    assert features(events, -7, "weeks_since_crisis", "episodes") == [NEVER, 0]


def test_a_late_entry_counts_from_when_it_was_entered_and_can_join_two_episodes():
    events = site(visits=[contact(0, "crisis"), contact(12, "crisis"), contact(6, "crisis", recorded=50)])
    assert [features(events, day, "episodes", "weeks_since_crisis") for day in (49, 50)] == [[2, 5], [1, 5]]


def test_a_stays_diagnosis_is_dated_at_discharge_unless_the_source_says_when():
    def known_from(diagnosis, end=40):
        earlier = {"patient": 2, "day": 0, "icd10": "F10"}
        events = site(visits=[stay(10, end, visit=1)], diagnoses=[earlier, {"icd10": "F20"} | diagnosis])
        return next((day for day in (10, 12, 15, 39, 40, 50) if features(events, day, "F2") == [1]), None)

    assert known_from({"day": 10, "visit": 1}) == known_from({"day": 12}) == 40
    assert known_from({"day": 10, "visit": 1, "recorded": 15}) == 15
    assert known_from({"day": 10, "visit": 1}, end=None) is None


def test_what_a_site_lacks_is_missing_and_what_a_patient_lacks_is_zero():
    names = ["contacts_26w", "missed_12w", "referrals_26w", "weeks_since_referral", "F3", "age", "female"]
    assert features(site(visits=[stay(0, 9)]), 70, *names) == [None] * 7
    others = [contact(1, patient=2), contact(2, patient=2, attended=False)]
    events = site(visits=others, referrals=[{"patient": 2, "day": 1}])
    assert features(events, 70, *names[:4]) == [0, 0, 0, NEVER]


def test_a_note_that_has_not_been_read_is_not_a_normal_examination():
    notes = [
        {"note": 1, "day": 0, "suicidality": 0},
        {"note": 2, "day": 60, "suicidality": 2},
        {"note": 3, "day": 400},
    ]
    events = site(notes=notes, findings=[{"note": 2, "code": "mood.depressed"}])
    names = ["mood_level", "mood_trend", "suicidality_notes"]
    assert features(events, 7, *names) == [0, None, 0]
    assert features(events, 63, *names) == [1, 1, 1]
    assert features(events, 401, *names) == [None] * 3


def test_topic_shares_agree_with_scikit_learn():
    counts = np.random.default_rng(0).poisson(np.kron(np.eye(4), np.ones((20, 5))) * 3 + 0.1)
    lda = LatentDirichletAllocation(4, random_state=0).fit(counts)
    np.testing.assert_allclose(topic_shares(counts, lda.components_), lda.transform(counts), atol=0.02)
