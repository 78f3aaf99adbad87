import uuid

import pytest

from clinic_app.audit.models import AuditEntry, Event
from clinic_app.jobs.models import Job
from tests.builders import days_ago, make_patient, run_jobs, write_note

TODAY = str(days_ago(0))
TEXT = " Seen 🙂.\r\nReports suicidal ideation. GAF 45.\n"
NEW = {
    "visits": {"start": "2024-03-04", "kind": "inpatient", "gaf": 40},
    "diagnoses": {"date": "2024-03-04", "code": "f321"},
    "notes": {"date": TODAY, "text": TEXT},
}


def create(api, kind, patient, /, **fields):
    return api.post(f"/api/v1/{kind}", NEW[kind] | {"patient": patient.pk} | fields)


def listed(api, query):
    return [row["id"] for row in api.get(f"/api/v1/{query}").json()["results"]]


@pytest.mark.parametrize(
    ("kind", "wrong", "field"),
    [
        ("visits", {"end": "2024-03-03"}, "non_field_errors"),
        ("visits", {"start": "1960-01-01"}, "start"),
        ("visits", {"gaf": 0}, "gaf"),
        ("visits", {"cgi_s": 8}, "cgi_s"),
        ("diagnoses", {"code": "296.22"}, "code"),
        ("diagnoses", {"system": "snomed"}, "code"),
        ("diagnoses", {"date": "2999-01-01"}, "date"),
        ("notes", {"text": " \n"}, "text"),
        ("notes", {"text": "a" * (2**20 + 1)}, "text"),
        ("notes", {"date": "1960-01-01"}, "date"),
    ],
    ids=lambda each: repr(each)[:30],
)
def test_entries_are_checked_as_on_the_pages(api, patient, kind, wrong, field):
    response = create(api, kind, patient, **wrong)
    assert (response.status_code, list(response.json())) == (400, [field])
    assert listed(api, kind) == []


@pytest.mark.parametrize("kind", ["diagnoses", "notes"])
def test_an_entry_cannot_join_another_patients_visit_or_change_patient(api, patient, team, kind):
    other = make_patient(team)
    visit = other.visits.create(start=TODAY)
    assert list(create(api, kind, patient, visit=visit.pk).json()) == ["visit"]
    url = f"/api/v1/{kind}/{create(api, kind, patient).json()['id']}"
    assert list(api.patch(url, {"version": 1, "visit": visit.pk}).json()) == ["visit"]
    assert list(api.patch(url, {"version": 1, "patient": other.pk}).json()) == ["patient"]
    own = patient.visits.create(start=TODAY).pk
    assert api.patch(url, {"version": 1, "visit": own}).json()["visit"] == own


@pytest.mark.parametrize(
    ("kind", "change"),
    [("visits", {"cgi_s": 3}), ("diagnoses", {"rank": "secondary"}), ("notes", {"author": "Duty doctor"})],
)
def test_an_edit_changes_only_what_it_names_and_refuses_a_stale_version(api, patient, kind, change):
    before = create(api, kind, patient).json()
    url = f"/api/v1/{kind}/{before['id']}"
    assert api.patch(url, {"version": 1} | change).json() == before | change | {"version": 2}
    assert api.patch(url, {"version": 1}).status_code == 409
    assert AuditEntry.objects.get(event=Event.RECORD_EDITED).detail["fields"] == list(change)
    assert api.post(f"{url}/error", {"version": 2, "reason": "Wrong patient"}).status_code == 200
    assert (listed(api, kind), listed(api, f"{kind}?in_error=true")) == ([], [before["id"]])


def test_visits_and_diagnoses_can_be_filtered(api, patient, team):
    stay = create(api, "visits", patient).json()["id"]
    call = create(api, "visits", make_patient(team), kind="phone", start="2024-05-01").json()["id"]
    assert listed(api, "visits?kind=phone") == listed(api, "visits?since=2024-05-01") == [call]
    assert listed(api, f"visits?patient={patient.pk}") == listed(api, "visits?until=2024-03-04") == [stay]
    depression = create(api, "diagnoses", patient).json()
    create(api, "diagnoses", patient, system="icd9", code="29590")
    assert depression["code"] == "F32.1"
    assert listed(api, "diagnoses?code=f32") == [depression["id"]]


def test_a_note_is_null_until_read_and_then_has_its_findings_and_alert(api, patient):
    note = create(api, "notes", patient).json()
    assert (note["text"], note["reading"]) == (TEXT, "waiting")
    assert note["findings"] is note["suicidality"] is note["stated_gaf"] is note["model_version"] is None
    run_jobs()
    note = api.get(f"/api/v1/notes/{note['id']}").json()
    assert (note["suicidality"], note["stated_gaf"]) == ({"level": 1, "status": "present"}, 45)
    assert [TEXT[each["start"] : each["end"]] for each in note["findings"]] == [
        each["evidence"] for each in note["findings"]
    ]
    assert patient.alerts.exists()
    assert "text" not in api.get("/api/v1/notes").json()["results"][0]


def test_notes_that_were_not_read_can_be_listed_and_never_pass_for_empty(api, patient):
    read = write_note(patient, "Parking permit renewed.")
    write_note(patient, "A scanned letter.", has_no_text=True)
    write_note(patient, TEXT, read=False)
    Job.objects.update(failed=True)
    unread = api.get("/api/v1/notes?read=false").json()["results"]
    assert [(each["reading"], each["suicidality"]) for each in unread] == [
        ("unreadable", None),
        ("failed", None),
    ]
    assert {api.get(f"/api/v1/findings?note={each['id']}").status_code for each in unread} == {400}
    assert listed(api, "notes?read=true") == [read.pk]
    assert (
        listed(api, f"findings?note={read.pk}")
        == api.get(f"/api/v1/notes/{read.pk}").json()["findings"]
        == []
    )


def test_a_note_sent_twice_with_one_submission_is_stored_once(api, patient):
    submission = str(uuid.uuid4())
    assert len({create(api, "notes", patient, submission=submission).json()["id"] for _ in range(2)}) == 1


def test_new_text_is_a_revision_and_hides_the_old_findings(api, patient):
    url = f"/api/v1/notes/{write_note(patient, TEXT).pk}"
    edited = api.patch(url, {"version": 1, "text": "Denies suicidal ideation."}).json()
    assert (edited["revision_number"], edited["reading"], edited["findings"]) == (2, "waiting", None)
    assert listed(api, "findings") == []
    assert api.get(f"{url}/revisions/1").json()["text"] == TEXT
    assert api.get(f"{url}/revisions/3").status_code == 404
