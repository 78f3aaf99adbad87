import pytest

from clinic_app.alerts.models import Alert
from clinic_app.analysis.models import Correction
from tests.api_client import api_of
from tests.builders import make_user, run_jobs, write_note

TEXT = "Reports suicidal ideation. Affect is flat. Came 🙂 with the dog, and left with the dog."


@pytest.fixture
def note(api, patient):
    return api.get(f"/api/v1/notes/{write_note(patient, TEXT).pk}").json()


def correct(api, note, verdict, code, **fields):
    """At the finding with that code, or the one that it replaces, unless `fields` give a place."""
    found = {each["code"]: each for each in note["findings"]}.get(fields.get("replaces", code), {})
    body = {name: note[name] for name in ("revision_number", "last_correction")}
    body |= {"note": note["id"], "verdict": verdict, "code": code}
    return api.post(
        "/api/v1/corrections", body | {name: found.get(name) for name in ("start", "end")} | fields
    )


def upheld(api, query=""):
    return {each["code"]: each for each in api.get(f"/api/v1/findings?{query}").json()["results"]}


def test_a_rejection_takes_the_finding_and_its_alert_away_until_it_is_undone(api, clinician, patient, note):
    made = correct(api, note, "rejected", "suicidal.ideation")
    assert (made.status_code, made.json()["author"]) == (201, clinician.username)
    assert "suicidal.ideation" not in upheld(api)
    assert patient.alerts.get().state == Alert.State.WITHDRAWN
    now = api.get(f"/api/v1/notes/{note['id']}").json()
    assert (now["findings"][0]["verdict"], now["last_correction"]) == ("rejected", made.json()["id"])

    correct(api, now, "undone", "suicidal.ideation")
    assert list(upheld(api, f"code=suicidal.ideation&patient={patient.pk}")) == ["suicidal.ideation"]
    history = api.get(f"/api/v1/corrections?note={note['id']}").json()["results"]
    assert [each["verdict"] for each in history] == ["rejected", "undone"]


def test_a_finding_is_added_at_exactly_the_place_given(api, note):
    start = TEXT.rindex(" the dog")
    correct(api, note, "added", "falls", assertion="negated", start=start, end=start + 8)
    added = upheld(api, "assertion=negated")["falls"]
    assert (added["start"], added["evidence"], added["verdict"]) == (start + 1, "the dog", "added")


def test_a_finding_can_be_replaced(api, note):
    assert correct(api, note, "added", "affect.blunted", replaces="affect.flat").json()["verdict"] == "added"
    assert {"affect.blunted", "affect.flat"} & upheld(api).keys() == {"affect.blunted"}


@pytest.mark.parametrize(
    ("verdict", "code", "fields", "status"),
    [
        ("added", "falls", {"start": 5, "end": 500}, 400),
        ("added", "falls", {"start": 5, "end": 5}, 400),
        ("added", "suicidal.plan", {"start": 0, "end": 5, "assertion": "negated"}, 400),
        ("added", "gaf", {"start": 0, "end": 5}, 422),
        ("added", "falls", {"start": 7, "end": 8}, 422),
        ("confirmed", "falls", {"start": 0, "end": 5}, 409),
    ],
)
def test_a_correction_that_makes_no_sense_is_refused(api, note, verdict, code, fields, status):
    assert correct(api, note, verdict, code, **fields).status_code == status
    assert not Correction.objects.exists()


def test_a_colleagues_unseen_correction_is_not_overwritten(api, note, team):
    assert correct(api_of(make_user("expert", team)), note, "confirmed", "affect.flat").status_code == 201
    assert correct(api, note, "rejected", "affect.flat").status_code == 409


def test_after_a_rewrite_old_places_are_stale_and_stranded_corrections_can_be_dismissed(api, note):
    url, made = f"/api/v1/notes/{note['id']}", correct(api, note, "rejected", "affect.flat").json()["id"]
    api.patch(url, {"version": 1, "text": "Reports suicidal ideation."})
    run_jobs()
    assert correct(api, note, "confirmed", "suicidal.ideation").status_code == 409
    assert api.get(url).json()["corrections_for_review"] == [made]
    seen = {"revision_number": 2, "last_correction": made}
    assert api.post(f"/api/v1/corrections/{made}/dismiss", seen).status_code == 204
    assert api.get(url).json()["corrections_for_review"] == []
