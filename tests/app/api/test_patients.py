import pytest

from clinic_app.audit.models import AuditEntry, Event
from clinic_app.records.models import Patient
from tests.api_client import api_of
from tests.builders import days_ago, make_patient, make_user

URL = "/api/v1/patients"
NEW = {"number": "007", "family_name": "Lindqvist", "birth_date": "1981-02-03"}


def ids(response):
    assert response.status_code == 200, response.text
    return [row["id"] for row in response.json()["results"]]


def test_a_registered_patient_is_with_the_team_and_can_be_found(api, clinician, team):
    created = api.post(URL, NEW | {"keyworker": clinician.username.upper()})
    assert created.status_code == 201
    assert created.json()["care"] == [
        {
            "team": team.pk,
            "team_name": "North",
            "keyworker": clinician.username,
            "start": str(days_ago(0)),
            "end": None,
        }
    ]
    for query in ("number=007", "birth_date=1981-02-03", f"team={team.pk}"):
        assert ids(api.get(f"{URL}?{query}")) == [created.json()["id"]]
    assert ids(api.get(f"{URL}?number=7")) == []


@pytest.mark.parametrize(
    "wrong",
    [
        {"birth_date": "2999-01-01"},
        {"birth_date": "03/02/1981"},
        {"family_name": ""},
        {"sex": "f"},
        {"keyworker": "nobody"},
        {"surname": "Lindqvist"},
        {"number": "a\0"},
    ],
    ids=repr,
)
def test_a_wrong_field_is_named(api, wrong):
    response = api.post(URL, NEW | wrong)
    assert (response.status_code, list(response.json())) == (400, list(wrong))
    assert not Patient.objects.exists()


def test_a_patient_is_registered_only_with_ones_own_team(team, other_team, api):
    assert "team" in api.post(URL, NEW | {"team": other_team.pk}).json()
    in_both = api_of(make_user("clinician", team, other_team))
    assert "team" in in_both.post(URL, NEW).json()
    assert in_both.post(URL, NEW | {"team": other_team.pk}).json()["care"][0]["team_name"] == "South"


def test_a_record_number_is_used_once(api, patient):
    response = api.post(URL, NEW | {"number": patient.number.lower()})
    assert response.status_code == 422
    assert "already belongs" in response.json()["detail"]


def test_an_edit_needs_the_current_version(api, patient):
    url = f"{URL}/{patient.pk}"
    assert list(api.patch(url, {"given_name": "Ada"}).json()) == ["version"]
    assert api.patch(url, {"version": 1, "given_name": "Ada", "family_name": "Okafor"}).json()["version"] == 2
    assert api.patch(url, {"version": 1, "given_name": "Bea"}).status_code == 409
    assert ids(api.post(f"{URL}/search", {"words": "ada"})) == [patient.pk]
    assert AuditEntry.objects.get(event=Event.RECORD_EDITED).detail == {"fields": ["given_name"]}


@pytest.mark.parametrize("wrong", [{"birth_date": None}, {"family_name": ""}, {"death_date": "1960-01-01"}])
def test_an_edit_is_checked_as_on_the_page(api, patient, wrong):
    assert list(api.patch(f"{URL}/{patient.pk}", {"version": 1} | wrong).json()) == list(wrong)


def test_a_death_ends_the_time_with_the_team(api, patient):
    edited = api.patch(f"{URL}/{patient.pk}", {"version": 1, "death_date": str(days_ago(2))})
    assert edited.json()["care"][0]["end"] == str(days_ago(2))


def test_a_patient_in_error_leaves_the_list_and_can_be_restored(api, patient):
    assert api.post(f"{URL}/{patient.pk}/error", {"version": 1, "reason": "Duplicate"}).json()["in_error"]
    assert ids(api.get(URL)) == []
    assert ids(api.get(f"{URL}?in_error=true")) == [patient.pk]
    assert api.post(f"{URL}/{patient.pk}/restore", {"version": 1}).status_code == 409
    assert api.post(f"{URL}/{patient.pk}/restore", {"version": 2}).status_code == 200
    assert ids(api.get(URL)) == [patient.pk]


def test_paging_meets_each_patient_once_while_others_are_added(api, team):
    expected = [make_patient(team).pk for _ in range(5)]
    page = api.get(f"{URL}?page_size=2")
    expected.append(make_patient(team).pk)
    met = ids(page)
    while following := page.json()["next"]:
        met += ids(page := api.get(following))
    assert met == expected
