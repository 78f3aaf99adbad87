"""What must hold when files keep coming."""

import pytest

from clinic_app.alerts.models import Alert
from clinic_app.analysis.models import Summary
from clinic_app.exchange import stage, upkeep
from clinic_app.exchange.models import Hold, Import, Source
from clinic_app.exchange.running import advance
from clinic_app.exchange.selectors import complete_to
from clinic_app.exchange.services import Options, import_paths, undo_import
from clinic_app.records.models import Note, Patient, Visit
from clinic_app.records.services import edit_patient
from tests.builders import days_ago, make_patient, make_user, run_jobs, signed_in, write_note
from tests.import_results import counts, last_import, patient_numbered, periods_of, problems, texts

pytestmark = pytest.mark.usefixtures("two_patients")
REUSED_ID = {
    "patients": "patient_id,given_name,family_name,birth_date\n007,Max,Brandt,1999-09-09\n",
    "notes": "note_id,patient_id,date,text\nn1,007,2024-01-06,About Max.\n",
}


def note(text, patient="007", day="2024-01-06", **more):
    cells = {"note_id": "n1", "patient_id": patient, "date": str(day), "text": text} | more
    return {"notes": f"{','.join(cells)}\n{','.join(cells.values())}\n"}


@pytest.fixture
def undo(administrator):
    def run(which=None):
        undo_import(actor=administrator, run=(which := which or last_import()))
        run_jobs()
        return Import.objects.get(pk=which.pk)

    return run


@pytest.fixture
def decide(administrator):
    def run(decision):
        upkeep.decide(actor=administrator, hold=Hold.objects.get(decision=""), decision=decision)
        run_jobs()

    return run


def test_changed_text_becomes_a_revision_and_an_absent_column_changes_nothing(load):
    load(note("First.", author="Dr Lund"))
    assert load(note("Second."))["notes"] == counts(updated=1)
    stored = Note.objects.get()
    assert (stored.author, [each.text for each in stored.revisions.order_by("number")]) == (
        "Dr Lund",
        ["First.", "Second."],
    )
    load(note("Second.", author=""))
    assert Note.objects.get().author == ""


def test_an_older_file_never_overwrites(load):
    load(note("Monday."), days_old=5)
    load(note("Monday.", author=""), days_old=1)
    load(note("Monday.", author="", unknown="x"))
    assert load(note("Tuesday."), days_old=3)["notes"] == counts(unchanged=1)
    load(note("Friday."))
    load(note("Monday."))  # A fresh copy of the first file.
    assert texts() == ["Friday."]


def test_a_rows_own_time_outranks_its_files(load):
    load(note("New.", recorded_at="2024-02-01 10:00"))
    report = load(note("Old.", recorded_at="2024-02-01 09:00"))
    assert (texts(), list(report["remarks"].values())) == (["New."], [1])


def test_a_clinicians_correction_stands_until_the_source_changes_that_value(load, clinician):
    patient = patient_numbered("007")
    patient.given_name = "Zoe Ada"
    edit_patient(actor=clinician, patient=patient, seen_version=patient.version, fields=["given_name"])
    assert load({"patients": "patient_id,given_name,family_name\n007,Zoë,Lund\n"})["patients"] == counts(
        updated=1
    )
    patient = patient_numbered("007")
    assert (str(patient), patient.search_key) == ("LUND, Zoe Ada", "lund zoe ada 007")


def test_a_note_is_never_moved_to_another_patient(load):
    load(note("Zoë's."))
    assert load(note("Tom's.", patient="008"))["rejected"] == 1
    assert (texts(), Note.objects.get().patient.number) == (["Zoë's."], "007")
    assert "another patient's record" in problems()[0]


def test_ids_are_apart_in_each_source_and_a_shared_number_must_agree(load):
    load(note("First source."))
    same = "patient_id,family_name,birth_date\n007,OKAFOR,1970-05-17\n008,Smith,1950-01-01\n"
    report = load({"patients": same} | note("Second source."), "--source=Letters")
    assert (report["held"], Patient.objects.count()) == (1, 2)
    assert patient_numbered("007").notes.count() == 2
    assert patient_numbered("008").family_name == "Reyes"


def test_a_typed_in_patient_is_found_by_number(load, team):
    typed = make_patient(team, number="AB12")
    load(note("For the typed-in patient.", patient="ab12"))
    assert typed.notes.count() == 1


def test_another_teams_patient_is_changed_only_knowingly(load, decide):
    assert load(note("From the south."), team="South")["rejected"] == 1
    report = load({"patients": "patient_id,family_name\n007,Lund\n"} | note("From the south."), team="South")
    assert (report["held"], patient_numbered("007").family_name, texts()) == (2, "Okafor", [])
    decide("same")
    assert (patient_numbered("007").family_name, texts()) == ("Lund", ["From the south."])
    assert {period[0] for period in periods_of("007")} == {"North", "South"}
    assert load({"patients": "patient_id,sex\n008,other\n"}, "--any-team", team="South")[
        "patients"
    ] == counts(updated=1)
    assert [period[0] for period in periods_of("008")] == ["North"]


@pytest.mark.parametrize(
    ("decision", "notes_by_name"),
    [("same", {"Brandt": 2}), ("separate", {"Okafor": 0, "Brandt": 2}), ("discard", {"Okafor": 0})],
)
def test_a_reused_id_is_held_with_its_rows_until_someone_decides(load, decide, decision, notes_by_name):
    assert load(REUSED_ID, "--dry-run")["held"] == load(REUSED_ID)["held"] == load(REUSED_ID)["held"] == 2
    assert load({"notes": "note_id,patient_id,date,text\nn2,007,2024-01-07,Next night.\n"})["held"] == 1
    assert (patient_numbered("007").family_name, texts()) == ("Okafor", [])
    decide(decision)
    assert {p.family_name: p.notes.count() for p in Patient.objects.exclude(number="008")} == notes_by_name
    assert load(REUSED_ID)["held"] == (2 if decision == "discard" else 0)


def test_a_retraction_withdraws_findings_and_the_alert(load):
    load(note("Reports suicidal ideation.", day=days_ago(1)))
    run_jobs()
    assert Alert.objects.get().state == "open"
    assert load(note("", patient="", day="", status="entered-in-error"))["notes"] == counts(updated=1)
    run_jobs()
    assert (Alert.objects.get().state, texts(), patient_numbered("007").latest_note) == (
        "withdrawn",
        [],
        None,
    )
    load(note("Reports suicidal ideation.", day=days_ago(1), author=""))
    assert texts() == []
    load(note("Reports suicidal ideation.", day=days_ago(1), status="final"))
    assert len(texts()) == 1


def test_undo_strikes_out_what_was_added_and_puts_back_what_was_changed(load, undo):
    load(note("First."))
    before = periods_of("007")
    wrong = note("Second.") | {
        "patients": "patient_id,family_name,death_date\n007,Lund,2025-01-01\n009,New,\n",
        "periods": "patient_id,team,start\n008,South,2020-01-01\n008,East,2021-01-01\n009,South,2020-01-01\n",
        "visits": "visit_id,patient_id,start\nv1,007,2020-01-01\n",
        "more notes": f"note_id,patient_id,date,text\nn2,009,{days_ago(1)},Reports suicidal ideation.\n",
    }
    first = load(wrong)
    run_jobs()
    assert undo().kept == 0
    patient = patient_numbered("007")
    assert (patient.family_name, patient.death_date, texts(), periods_of("007")) == (
        "Okafor",
        None,
        ["First."],
        before,
    )
    assert [period[0] for period in periods_of("008")] == ["North"]
    assert (Visit.objects.get().in_error, Patient.objects.get(number="009").in_error) == (True, True)
    assert Alert.objects.get().state == "withdrawn"
    assert Summary.objects.get(note__patient=patient).revision_number == 3
    assert load(wrong) == first | {"new_teams": []}


def test_undo_leaves_what_has_changed_since_and_goes_back_in_any_depth(load, undo):
    original = last_import()
    load(note("First."))
    first = last_import()
    load(note("Second."))
    second = last_import()
    load(note("Third."))
    third = last_import()
    write_note(patient_numbered("008"), "Typed since.", read=False)
    assert [undo(each).kept for each in (third, second, first, original)] == [0, 0, 0, 1]
    assert (texts(), Patient.objects.get(in_error=False).number) == (["Typed since."], "008")


def test_undoing_an_early_import_keeps_a_later_ones_value(load, undo):
    load({"patients": "patient_id,family_name,ethnicity\n007,Lund,Irish\n"})
    early = last_import()
    load({"patients": "patient_id,family_name\n007,Brandt\n"})
    assert undo(early).kept == 1
    assert (patient_numbered("007").family_name, patient_numbered("007").ethnicity) == ("Brandt", "")
    load({"patients": "patient_id,ethnicity\n007,Irish\n"})
    assert patient_numbered("007").ethnicity == "Irish"


def test_an_interrupted_import_goes_on_from_its_last_chunk(folder, monkeypatch):
    def die(run):
        if Note.objects.exists():
            raise SystemExit

    monkeypatch.setattr(stage, "CHUNK_ROWS", 2)
    rows = "".join(f"n{n},007,2024-01-06,Note {n}.\n" for n in range(5))
    run = import_paths(
        options=Options(team="North"), paths=[folder({"notes": f"note_id,patient_id,date,text\n{rows}"})]
    )
    with pytest.raises(SystemExit):
        advance(run, die)
    assert len(texts()) == 2
    advance(run)
    assert (len(texts()), run.tally["outcomes"], run.folder.exists()) == (5, {"notes created": 5}, False)


def test_a_stopped_feed_is_shown_as_late_to_its_teams_alone(load, undo, browser, team, other_team):
    pages = ["/", f"/patients/{patient_numbered('007').pk}/"]
    assert complete_to([team.pk]) is None
    for _ in range(2):
        load(note("Old.", day=days_ago(9)))
    assert all("is late" in browser.get(url).text for url in pages)
    assert "is late" not in signed_in(make_user("clinician", other_team)).get("/").text

    load({"visits": f"visit_id,patient_id,start\nv1,007,{days_ago(0)}\n"})
    assert complete_to([team.pk]) == days_ago(9)
    load({"notes": "note_id,patient_id,date,text\n"}, f"--complete-to={days_ago(1)}")
    assert complete_to([team.pk]) == days_ago(1)
    for url in pages:
        assert f"are complete to {days_ago(1).day} " in browser.get(url).text
    undo()
    assert complete_to([team.pk]) == days_ago(9)
    Source.objects.update(late_after_days=None)
    assert complete_to([team.pk]) is None


def test_a_file_that_breaks_off_does_not_advance_the_feed(load, team):
    assert load(note("Good.") | {"visits.xlsx": b"cut short"})["rejected"] == 1
    assert (texts(), complete_to([team.pk])) == (["Good."], None)


def test_an_empty_cell_does_not_erase_what_a_clinician_entered(load, clinician):
    patient = patient_numbered("007")
    patient.death_date = days_ago(0)
    edit_patient(actor=clinician, patient=patient, seen_version=patient.version, fields=["death_date"])
    assert load({"patients": "patient_id,death_date\n007,\n"})["patients"] == counts(unchanged=1)
    assert periods_of("007")[0][3] == "death"


def test_no_note_loads_under_an_id_that_one_file_gives_to_two_people(load):
    people = "patient_id,family_name,birth_date\n009,Lund,1970-01-01\n009,Brandt,1999-09-09\n"
    report = load({"patients": people} | note("Whose?", patient="009"))
    assert (report["patients"], report["rejected"], texts()) == (counts(1), 2, [])


def test_the_chart_says_when_rows_are_held(load, browser, decide):
    load(REUSED_ID)
    url = f"/patients/{patient_numbered('007').pk}/"
    assert "are held back" in browser.get(url).text
    decide("discard")
    assert "are held back" not in browser.get(url).text


def test_undoing_two_imports_keeps_what_a_third_has_written_since(load, undo):
    for text in ("First.", "Second.", "Third."):
        load(note(text))
    *_, first, second, _ = Import.objects.order_by("pk")
    undo(second)
    undo(first)
    assert texts() == ["Third."]


def test_a_wholly_new_name_is_held_even_with_no_birth_date(load):
    load({"patients": "patient_id,given_name,family_name\n007,Zoë,Okafor\n"})
    report = load({"patients": "patient_id,given_name,family_name\n007,Max,Brandt\n"})
    assert (report["held"], patient_numbered("007").family_name) == (1, "Okafor")


@pytest.mark.parametrize("more", [{}, {"status": "final"}, {"status": "final", "updated_at": "2024-01-07"}])
def test_a_retraction_that_comes_before_its_note_is_remembered(load, more):
    load({"retractions": "note_id,status\nn1,entered-in-error\n"}, days_old=2)
    for _ in range(2):
        report = load(note("Reports suicidal ideation.", **more))
        assert (texts(), report["rejected"]) == ([], 0)
        assert report["remarks"] == {"Rows that were retracted before they came, which were left out": 1}


def test_an_early_retraction_yields_to_a_later_version_another_source_or_its_undoing(load, undo):
    retractions = {"retractions": "note_id,status,updated_at\nn1,deleted,2024-02-01\nn2,deleted,2024-02-01\n"}
    load(retractions, "--source=Letters")
    load(retractions)
    retracting = last_import()
    load(note("Reinstated.", status="final", updated_at="2024-02-02"))
    load(note("Retracted by mistake.", note_id="n2"))
    assert texts() == ["Reinstated."]
    undo(retracting)
    load(note("Retracted by mistake.", note_id="n2"))
    assert texts() == ["Reinstated.", "Retracted by mistake."]


@pytest.mark.parametrize("name", ["deletions", "retractions"])
@pytest.mark.parametrize("together", [False, True])
def test_a_list_of_ids_and_statuses_retracts(load, name, together):
    notes = {"notes": "note_id,patient_id,date,text\nn1,007,2024-01-06,Wrong.\nn2,007,2024-01-06,Right.\n"}
    if not together:
        load(notes)
    report = load({name: "note_id,status\nn1,retracted\n"} | (notes if together else {}))
    assert (texts(), report["rejected"]) == (["Right."], 0)


def test_another_things_status_retracts_no_visit(load):
    load({"visits": "visit_id,patient_id,start\nv1,007,2024-01-05\n"})
    load(note("Well.") | {"labs": "visit_id,test,status\nv1,Lithium,deleted\n"})
    assert not Visit.objects.get().in_error
    load({"gone": "visit_id,status\nv1,deleted\n"})
    assert Visit.objects.get().in_error
