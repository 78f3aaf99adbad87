from datetime import timedelta

import polars as pl
import pytest
from django.urls import reverse

from clinic_app.audit.models import AuditEntry, Event
from clinic_app.cohorts.handlers import withdraw_lapsed
from clinic_app.cohorts.models import Member, RowGrant
from clinic_app.records.models import Patient
from tests.api_client import api_of
from tests.app.cohorts.planting import admitted, people
from tests.builders import days_ago, make_user, signed_in


def test_a_researcher_lands_on_cohorts_and_meets_no_name_number_or_sentence(
    team, researcher, api, cohort, analyse
):
    admitted(team, 12)
    browser = signed_in(researcher)
    assert browser.get("/").url == reverse("cohorts")
    seen = [browser.get(reverse("cohorts")).text, browser.get(reverse("cohort", args=[cohort])).text]
    for kind in ("description", "admission", "syndromes"):
        result = analyse(kind)
        seen += [str(result), browser.get(reverse("analysis", args=[result["id"]])).text]
        files = (
            api.get(f"/api/v1/analyses/{result['id']}/tables/{each['name']}.csv") for each in result["tables"]
        )
        seen += [each.getvalue().decode() for each in files]
    assert not [
        word for word in ("marker", "mrn0", "denies suicidal", "1970") if word in " ".join(seen).lower()
    ]
    assert api_of(make_user("researcher", team)).get(f"/api/v1/analyses/{result['id']}").status_code == 404


def test_rows_need_a_grant_that_an_administrator_gives_and_ends(
    team, researcher, administrator, api, analyse
):
    people(team, 5)
    result, console = analyse("description"), signed_in(administrator)

    def statuses():
        page = signed_in(researcher).get(reverse("analysis_rows", args=[result["id"], "xlsx"]))
        return {page.status_code, api.get(f"/api/v1/analyses/{result['id']}/rows.csv").status_code}

    assert statuses() == {403}
    console.post(reverse("grant_rows", args=[researcher.pk]), {"approval": "Ethics 1", "until": days_ago(0)})
    assert statuses() == {200}
    RowGrant.objects.update(until=days_ago(1))
    assert statuses() == {403}
    RowGrant.objects.update(until=days_ago(-9))
    console.post(reverse("revoke_rows", args=[researcher.pk]))
    assert statuses() == {403}
    assert AuditEntry.objects.filter(user=administrator, event=Event.USER_SAVED).count() == 2


def test_rows_are_audited_and_disguised_with_intervals_kept(team, api, analyse, rows_of):
    patients = admitted(team, 12)
    for patient in patients:
        patient.notes.update(date=days_ago(201))
        patient.visits.update(start=days_ago(200), end=None)
    rows = rows_of(analyse("admission"))
    assert set(rows["admitted"] - rows["date"]) == {timedelta(1)}
    assert rows["admitted"].n_unique() > 9
    assert days_ago(200 + 365) <= rows["admitted"].min() <= rows["admitted"].max() < days_ago(200)
    assert rows["pseudonym"].is_sorted()
    exported = AuditEntry.objects.filter(event=Event.COHORT_ROWS_EXPORTED).exclude(patient_id=None)
    assert set(exported.values_list("patient_id", flat=True)) == {each.pk for each in patients}

    same_cohort = rows_of(analyse("description"))
    assert same_cohort.select("pseudonym", "date").equals(rows.select(pl.col("pseudonym", "date")))
    other = api.post("/api/v1/cohorts", {"name": "Other", "criteria": []}).json()["id"]
    assert set(rows_of(analyse("description", cohort=other))["pseudonym"]).isdisjoint(rows["pseudonym"])


@pytest.mark.parametrize(
    "change",
    [
        lambda patient, _: Patient.objects.filter(pk=patient.pk).update(research_opt_out=True),
        lambda patient, _: Member.objects.filter(patient=patient).delete(),
        lambda _, researcher: researcher.teams.clear(),
    ],
    ids=["opt-out", "erasure", "leaving the team"],
)
def test_a_stored_result_is_withdrawn(team, researcher, api, analyse, rows_of, change):
    patients = people(team, 6)
    url = f"/api/v1/analyses/{analyse('description')['id']}"
    change(patients[0], researcher)
    assert {api.get(f"{url}/{file}.csv").status_code for file in ("rows", "tables/ages")} == {422}
    assert (api.get(url).json()["state"], api.get(url).json()["tables"]) == ("withdrawn", [])
    assert not Member.objects.exists()


def test_an_opt_out_clears_stored_rows_unasked_and_the_next_run_leaves_them_out(team, analyse, rows_of):
    patients = people(team, 6)
    analyse("description")
    withdraw_lapsed([0])
    assert Member.objects.count() == 6
    Patient.objects.filter(pk=patients[0].pk).update(research_opt_out=True)
    withdraw_lapsed([0])
    assert not Member.objects.exists()
    assert rows_of(analyse("description")).height == 5
