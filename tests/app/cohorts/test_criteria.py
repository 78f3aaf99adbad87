from datetime import date

import pytest
from dateutil.relativedelta import relativedelta
from django.urls import reverse

from clinic_app.analysis.models import Finding
from clinic_app.analysis.rereading import request_rereading
from clinic_app.cohorts.code_sets import READY, SETS, SYNDROME_CODES
from clinic_app.cohorts.criteria import Criterion
from clinic_app.cohorts.matching import members
from clinic_app.cohorts.selectors import population
from clinic_app.records.groups import diagnosis_groups
from clinic_app.records.models import Note, SiteCode
from clinic_app.records.notes import add_notes
from clinic_app.vocabulary.services import add_factor, retire_factor
from ml_engine.codebook import SYNDROMES
from tests.api_client import api_of
from tests.app.cohorts.planting import DENIED, IDEATION, diagnose, people, write
from tests.builders import days_ago, make_team, make_user, signed_in


@pytest.fixture(params=[0, 10_000], ids=["asking about everyone", "naming the patients"])
def matching(request, team, monkeypatch):
    monkeypatch.setattr("clinic_app.cohorts.matching.FEW_ENOUGH_TO_NAME", request.param)

    def run(about, **terms):
        found = members(population([team.pk]), [Criterion(about, **terms)], synthetic=False)
        return list(population([team.pk]).filter(pk__in=found).order_by("pk"))

    return run


def test_ready_sets_hold_the_published_codes_and_not_their_neighbours():
    groups = diagnosis_groups(synthetic=False)
    for ready, published in zip(READY.values(), SETS["published"].values(), strict=False):
        for system in ("icd10", "icd9"):
            assert all(ready.holds(system, code, groups) for code in getattr(published, system))
    assert not READY["schizophrenia"].holds("icd9", "295.70", groups)
    assert not READY["major_depression"].holds("icd9", "311", groups)
    assert SYNDROME_CODES.keys() == SYNDROMES.keys()


def test_diagnoses(team, matching):
    new, old, local, struck, other = people(team, 5)
    diagnose([new], "F33.1", days=10)
    diagnose([old], "296.23", "icd9", rank="secondary")
    diagnose([local], "DEP", "local")
    diagnose([struck], "F32.1", in_error=True)
    diagnose([other], "F20.0")
    SiteCode.objects.create(system="local", code="DEP", group="F32", synthetic=False)
    depression = {"ready_set": "major_depression"}
    assert matching("diagnosis", **depression) == [new, old, local]
    assert matching("diagnosis", **depression, primary_only=True) == [new, local]
    assert matching("diagnosis", **depression, last_days=10) == [new]
    assert matching("diagnosis", **depression, exclude=True) == [struck, other]
    assert matching("diagnosis", codes=["F2", "296.2"]) == [old, other]
    assert matching("diagnosis", codes=["F20-F29", "296.1-296.3"]) == [old, other]
    assert matching("diagnosis", codes=["Z99", "F10-F19"]) == []


def test_age_sex_and_care(team, matching):
    birthday = days_ago(0) - relativedelta(years=65)
    [today] = people(team, 1, birth_date=birthday, sex="female")
    [tomorrow] = people(team, 1, birth_date=birthday + relativedelta(days=1))
    [died_young] = people(team, 1, birth_date=date(1930, 1, 1), death_date=date(1970, 1, 1))
    [unknown] = people(team, 1, birth_date=None)
    unknown.periods.update(end=days_ago(3))
    assert matching("age", minimum=65) == [today]
    assert matching("age", maximum=64) == [tomorrow, died_young]
    assert matching("sex", sex="female") == [today]
    assert matching("care") == [today, tomorrow]


def test_medication_admissions_and_ratings(team, matching):
    first, second, third = people(team, 3)
    first.medications.create(name="Clozapine 300 mg", start=days_ago(300))
    second.medications.create(name="clozapine", start=days_ago(300), end=days_ago(100))
    first.visits.create(kind="inpatient", start=days_ago(200), cgi_s=6, gaf=30)
    first.visits.create(kind="inpatient", start=days_ago(20))
    second.visits.create(kind="inpatient", start=days_ago(-5))
    third.visits.create(start=days_ago(5), cgi_s=3, gaf=70)
    assert matching("medication", names=["CLOZ", "lithium"]) == [first, second]
    assert matching("medication", names=["cloz"], last_days=30) == [first]
    assert matching("medication", names=["%"]) == []
    assert matching("admissions", minimum=2) == [first]
    assert matching("admissions", minimum=2, since=str(days_ago(100))) == []
    assert matching("admissions", maximum=0) == [second, third]
    assert matching("cgi_s", minimum=4) == matching("gaf", maximum=50) == [first]
    assert matching("gaf", minimum=1, until=str(days_ago(6))) == [first]


def test_only_what_a_read_note_upholds_about_the_patient_counts(team, matching):
    ill, denying, silent, rejected, struck, unread, edited, coded = people(team, 8)
    words = f"Mood is depressed. {IDEATION} She fell at home yesterday."
    notes = [(each, days_ago(50), words) for each in (ill, rejected, struck, edited)]
    write([*notes, (denying, days_ago(5), f"{DENIED} No falls."), (silent, days_ago(5), "Slept well.")])
    Finding.objects.filter(patient=rejected).update(rejected=True)
    struck.notes.update(in_error=True)
    add_notes(actor=None, drafts=[(Note(patient=unread, date=days_ago(1)), words)])
    edited.notes.update(revision_number=2)
    diagnose([coded], "R29.6")
    assert matching("factor", factors=["mood.depressed", "affect.flat"]) == [ill]
    assert matching("factor", factors=["mood.depressed"], last_days=49) == []
    assert matching("factor", factors=["mood.depressed"], last_days=50) == [ill]
    assert matching("suicidality", maximum=0) == [denying]
    assert matching("suicidality", minimum=1) == [ill, rejected]  # Its summary was not rewritten.
    assert matching("syndrome", syndrome="falls") == [ill]
    assert matching("syndrome", syndrome="falls", found="either") == [ill, coded]


def test_a_count_covers_only_the_researchers_teams_and_those_open_to_research(api, team, other_team):
    people(team, 6)
    for left_out in ("research_opt_out", "restricted", "in_error"):
        people(team, 1, **{left_out: True})
    people(other_team, 5)
    people(make_team("Demo", synthetic=True), 5)
    assert api.post("/api/v1/cohorts/count", {"criteria": []}).json()["patients"] == 6
    teamless = api_of(make_user("researcher")).post("/api/v1/cohorts/count", {"criteria": []}).json()
    assert (teamless["patients"], teamless["summary"][:18]) == ("suppressed", "You are in no team")


def test_attrition_hides_a_step_that_removes_a_few_on_the_page_and_in_the_file(api, researcher, team):
    patients = people(team, 20, sex="male") + people(team, 17, sex="female")
    diagnose(patients[:3], "F20.0")
    criteria = [{"about": "sex", "sex": "male"}, {"about": "diagnosis", "codes": ["f200"], "exclude": True}]
    cohort = api.post("/api/v1/cohorts", {"name": "Men", "criteria": criteria}).json()["id"]
    rows = api.get(f"/api/v1/cohorts/{cohort}/attrition").json()["attrition"]["rows"]
    assert [(row["removed"], row["left"]) for row in rows] == [
        (None, 37),
        ("suppressed",) * 2,
        ("suppressed", 17),
    ]
    browser = signed_in(researcher)
    assert browser.get(reverse("cohort", args=[cohort])).text.count(">Suppressed<") == 3
    assert browser.get(reverse("cohort_attrition", args=[cohort, "csv"])).getvalue().decode().splitlines()[
        2:
    ] == [
        "Include: sex male,,,removed left",
        "Exclude: diagnosis of F20.0,,17,removed",
    ]


@pytest.mark.parametrize(
    ("criterion", "cause"),
    [
        ({"about": "age"}, "Give the least"),
        ({"about": "age", "minimum": 70, "maximum": 60}, "ends before it begins"),
        ({"about": "age", "minimum": 18, "last_days": 30}, "does not take this"),
        ({"about": "cgi_s", "minimum": 8}, "less than or equal to 7"),
        ({"about": "diagnosis", "codes": ["depression"]}, "not the shape of a code"),
        ({"about": "diagnosis", "codes": ["F29-F20"]}, "not a range"),
        ({"about": "diagnosis", "codes": ["F20-G30"]}, "not a range"),
        ({"about": "diagnosis", "codes": ["100000-999999999"]}, "not a range"),
        ({"about": "factor", "factors": ["mood.made_up"]}, "valid choice"),
        ({"about": "gaf", "maximum": 50, "last_days": 9, "since": "2020-01-01"}, "not both"),
    ],
)
def test_a_bad_criterion_is_refused_with_its_cause(api, criterion, cause):
    response = api.post("/api/v1/cohorts/count", {"criteria": [criterion]})
    assert response.status_code == 400
    assert cause in response.text


def test_only_the_owner_changes_a_cohort_and_not_from_a_stale_copy(api, cohort, team):
    url, colleague = f"/api/v1/cohorts/{cohort}", api_of(make_user("researcher", team))
    assert colleague.patch(url, {"version": 1, "name": "Mine"}).status_code == 422
    assert colleague.delete(url).status_code == 422
    assert api_of(make_user("researcher", synthetic=True)).get(url).status_code == 404
    criteria = [{"about": "gaf", "maximum": 50, "since": "2020-01-01"}]
    assert api.patch(url, {"version": 1, "criteria": criteria}).json()["criteria"] == criteria
    assert api.patch(url, {"version": 1, "name": "Late"}).status_code == 409
    assert api.post("/api/v1/cohorts", {"name": "EVERYONE", "criteria": []}).status_code == 422
    assert api.delete(url).status_code == 204


def test_a_count_says_when_its_factor_is_not_looked_for(api, researcher, expert):
    code = add_factor(
        actor=expert, label="Hoarding", category="Mood", kind="abnormal", definition="Hoards."
    ).code

    def caveats(factor):
        criteria = [{"about": "factor", "factors": [factor]}]
        return " ".join(api.post("/api/v1/cohorts/count", {"criteria": criteria}).json()["caveats"])

    assert caveats("mood.depressed") == ""
    assert "has not been taught “Hoarding”" in caveats(code)
    retire_factor(actor=expert, code=code)
    request_rereading(synthetic=False)
    assert "being read again" in caveats("mood.depressed")
    saved = api.post(
        "/api/v1/cohorts", {"name": "Hoarders", "criteria": [{"about": "factor", "factors": [code]}]}
    )
    assert (
        "“Hoarding” is retired"
        in signed_in(researcher).get(reverse("cohort", args=[saved.json()["id"]])).text
    )
