import pytest
from django.urls import reverse

from clinic_app.alerts.models import Alert, Disclosure
from clinic_app.analysis.models import Finding
from clinic_app.console.records.merging import merge, moving_keys
from clinic_app.console.records.parting import unmerge
from clinic_app.console.records.relations import rows_of
from clinic_app.core.errors import Refusal
from clinic_app.exchange.models import Import
from clinic_app.exchange.services import undo_import
from clinic_app.records.care import leave_team
from clinic_app.records.models import Note, Patient
from clinic_app.records.notes import edit_note
from clinic_app.records.restriction import restrict
from tests.api_client import api_of
from tests.app.marker import full_record
from tests.app.security.tables import all_rows
from tests.builders import days_ago, make_patient, run_jobs, signed_in, write_note

PATIENTS = """
    patient_id,family_name,birth_date,left_date,death_date
    A,Okafor,1970-05-17,,
    B,Okafor,1970-05-17,{},{}
"""
NOTES = "note_id,patient_id,date,text\n1,A,2024-01-05,First.\n2,B,2024-01-06,Second.\n"


@pytest.fixture
def join(administrator):
    def run(survivor, duplicate):
        merge(actor=administrator, survivor=survivor, duplicate=duplicate)
        for each in (survivor, duplicate):
            each.refresh_from_db()
        return lambda: unmerge(actor=administrator, duplicate=duplicate)

    return run


def snapshot():
    rows = all_rows(but=["audit.AuditEntry", "sessions.Session", "accounts.User"])
    return {label: [each | {"version": 0} for each in table] for label, table in rows.items()}


def test_a_merge_moves_everything_and_undoing_it_restores_every_row(console, browser, patient, other_team):
    duplicate = full_record(other_team, "Okafer", research_opt_out=True).patient
    write_note(patient, "Seen.", days=30)
    before = snapshot()
    console.post(reverse("merge_records", args=[patient.pk, duplicate.pk]), {"same_person": "on"})
    assert not [name for name, key in moving_keys() if rows_of(key).filter(**{key.name: duplicate})]
    patient.refresh_from_db()
    assert (patient.research_opt_out, patient.latest_note_date, patient.latest_level > 0) == (
        True,
        days_ago(0),
        True,
    )
    assert browser.get("/", {"q": duplicate.number}).context["caseload"].patient_ids == [patient.pk]
    theirs = signed_in(other_team.duty_clinician)
    assert [theirs.get(reverse("chart", args=[each.pk])).status_code for each in (patient, duplicate)] == [
        200,
        404,
    ]
    console.post(reverse("undo_merge", args=[duplicate.pk]))
    assert snapshot() == before


def test_two_full_records_of_one_team_merge_and_part(join, team, browser):
    one, other = (full_record(team, word) for word in ("One", "Other"))
    undo = join(one.patient, other.patient)
    alert = Alert.objects.get(state="open")
    assert alert.patient == one.patient
    assert {"One", "Other"} <= set(alert.disclosures.values_list("sentence", flat=True))
    assert "Merged with a duplicate" in browser.get(reverse("crisis_list")).text
    assert {browser.get(reverse(name, args=[one.patient.pk])).status_code for name in ("chart", "care")} == {
        200
    }
    undo()
    for each in Disclosure.objects.all():
        assert each.alert.patient.family_name in each.sentence
    assert Alert.objects.filter(state="open").count() == 2


def test_what_happens_while_merged_ends_with_the_right_patient(join, patient, team, clinician):
    duplicate = make_patient(team)
    visit, theirs = (
        duplicate.visits.create(start=days_ago(1)),
        write_note(duplicate, "Reports suicidal ideation."),
    )
    undo = join(patient, duplicate)
    theirs.refresh_from_db()
    edit_note(
        actor=clinician, note=theirs, text="Low mood. Reports suicidal ideation.", seen_version=1, fields=[]
    )
    ours = write_note(patient, "Has thoughts of suicide.", visit=visit)
    undo()
    assert Note.objects.filter(pk=ours.pk, patient=patient, visit=None).exists()
    assert set(Finding.objects.values_list("note", "patient")) == {
        (ours.pk, patient.pk),
        (theirs.pk, duplicate.pk),
    }
    alerted = Disclosure.objects.filter(alert__state="open").values_list("note", "alert__patient")
    assert set(alerted) == {(ours.pk, patient.pk), (theirs.pk, duplicate.pk)}


def test_a_merge_keeps_current_care_and_any_restriction(join, patient, team, clinician, browser):
    duplicate = make_patient(team)
    leave_team(actor=clinician, period=patient.periods.get(), seen_version=1, end=days_ago(100))
    restrict(actor=clinician, patient=duplicate, staff=[team.duty_clinician], seen_version=1)
    undo = join(patient, duplicate)
    assert patient.periods.get(end=None).start == days_ago(100)
    assert browser.get(reverse("chart", args=[patient.pk])).status_code == 404
    undo()
    assert duplicate.periods.get().start == days_ago(400)
    assert [browser.get(reverse("chart", args=[each.pk])).status_code for each in (patient, duplicate)] == [
        200,
        404,
    ]


def test_a_tab_left_open_on_the_duplicate_says_where_it_went(join, patient, team, other_team, browser):
    duplicate = make_patient(team)
    url = reverse("add_note", args=[duplicate.pk])
    join(patient, duplicate)
    assert reverse("chart", args=[patient.pk]) in browser.get(url).text
    refusal = browser.post(url, {"date": days_ago(0), "text": "Half a note"}).text
    assert all(each in refusal for each in (patient.number, "Nothing was saved", "Half a note"))
    assert not patient.notes.exists()
    assert "merged" not in signed_in(other_team.duty_clinician).get(url).text


def test_going_back_after_a_merge_shows_it_and_no_error(join, patient, team, console):
    join(patient, duplicate := make_patient(team))
    page = console.get(reverse("merge_records", args=[patient.pk, duplicate.pk]), follow=True).text
    assert ("was merged on" in page, "toast error" in page) == (True, False)


def test_an_open_acknowledgement_does_not_close_what_a_merge_brought(join, patient, team, browser):
    duplicate = make_patient(team)
    for each in (patient, duplicate):
        write_note(each, "Reports suicidal ideation.")
    alert = patient.alerts.get()
    form = {"seen_version": alert.version, "what_was_done": "Rang.", "due": days_ago(0)}
    form["owner"] = team.duty_clinician_id
    join(patient, duplicate)
    browser.post(reverse("alert", args=[patient.pk, alert.pk]), form)
    assert patient.alerts.get(state="open").disclosures.count() == 2


def test_a_restriction_made_while_merged_holds_for_both(join, patient, team, clinician):
    undo = join(patient, duplicate := make_patient(team))
    restrict(actor=clinician, patient=patient, staff=[clinician], seen_version=patient.version)
    undo()
    assert set(Patient.objects.filter(restricted=True, named_staff__user=clinician)) == {patient, duplicate}


def test_the_import_that_brought_both_can_still_be_undone(join, load, team, administrator):
    periods = "patient_id,team,start\nA,North,2020-01-01\nB,North,2021-01-01\n"
    load({"patients": PATIENTS.format("", ""), "notes": NOTES, "periods": periods})
    undo = join(*Patient.objects.order_by("number"))
    undo_import(actor=administrator, run=Import.objects.get())
    run_jobs()
    undo()
    assert (Import.objects.get().state, Note.objects.filter(in_error=False).count()) == ("undone", 0)


def test_a_chain_of_merges_is_undone_from_its_end(join, team):
    first, second, third = (make_patient(team) for _ in range(3))
    note = write_note(first, "Seen.", read=False)
    undo_first, undo_second = join(second, first), join(third, second)
    first.refresh_from_db()
    with pytest.raises(Refusal, match="later merge"):
        undo_first()
    undo_second()
    first.refresh_from_db()
    undo_first()
    assert first.notes.get() == note


def test_records_that_disagree_about_a_death_or_are_one_are_not_merged(join, patient, team):
    dead = make_patient(team)
    Patient.objects.filter(pk=dead.pk).update(death_date=days_ago(1))
    for other in (dead, patient):
        with pytest.raises(Refusal):
            join(patient, other)


def test_an_import_does_not_bring_the_duplicate_back(join, load, team):
    load({"patients": PATIENTS.format("", ""), "notes": NOTES})
    survivor, duplicate = Patient.objects.order_by("number")
    undo = join(survivor, duplicate)
    later = {"patients": PATIENTS.format("2025-01-01", ""), "notes": NOTES + "3,B,2024-01-07,Third.\n"}
    result = load(later)
    run_jobs()
    assert (result["patients"]["created"], result["notes"]["created"], result["rejected"]) == (0, 1, 0)
    assert (Patient.objects.get(in_error=False), survivor.notes.count()) == (survivor, 3)
    assert (survivor.periods.get().end, duplicate.periods.get().responsible) == (None, False)
    undo()
    assert (survivor.notes.count(), duplicate.notes.count(), load(later)["rejected"]) == (1, 2, 0)


def test_a_typed_in_duplicates_number_leads_to_the_survivor(join, load, patient, team, clinician):
    join(patient, make_patient(team, number="B", family_name="Okafor"))
    again = {"number": "b", "family_name": "Okafor", "birth_date": "1970-05-17"}
    assert "merged" in api_of(clinician).post("/api/v1/patients", again).json()["detail"]
    load({"patients": PATIENTS.format("", days_ago(1)), "notes": NOTES})
    patient.refresh_from_db()
    assert (patient.notes.count(), patient.death_date) == (1, days_ago(1))
    assert Patient.objects.filter(number="B").count() == 1
