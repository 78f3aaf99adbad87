"""Ordinary files that could put the wrong thing in a record without a word."""

import base64
import io
import json
from datetime import date

import pytest
from django.core.management import CommandError
from openpyxl import Workbook

from clinic_app.exchange.models import Hold, Layout, Source
from clinic_app.exchange.reading.layouts import signature_of
from clinic_app.records.models import Note, Visit
from tests.import_results import counts, patient_numbered, periods_of, problems, texts

pytestmark = pytest.mark.usefixtures("two_patients")
NOTES = "note_id,patient_id,date,text"
NOTE = {"notes": f"{NOTES}\nn1,007,2024-01-06,Low mood.\n"}
PEOPLE = "patient_id,given_name,family_name,birth_date,sex"


def test_an_older_file_that_gives_the_id_to_someone_else_is_held(load):
    report = load({"patients": f"{PEOPLE}\n007,Max,Brandt,1999-09-09,m\n"} | NOTE, days_old=9)
    assert (report["held"], Hold.objects.count(), texts()) == (2, 1, [])


@pytest.mark.parametrize(
    ("person", "stored"), [("Max,Brandt,1999-09-09", []), ("Zoë,Okafor,1970-05-17", ["Low mood."])]
)
def test_a_rejected_patient_row_stops_its_notes_only_if_it_names_someone_else(load, person, stored):
    load({"patients": f"{PEOPLE}\n007,{person},9\n"} | NOTE)
    assert texts() == stored


def test_a_visits_status_says_whether_it_took_place(load):
    statuses = ["No show", "Cancelled by patient", "Booked", "Completed", "active"]
    rows = "".join(f"v{n},007,2024-01-0{n},{each}\n" for n, each in enumerate(statuses, start=1))
    load({"visits": f"visit_id,patient_id,start,status\n{rows}"})
    assert [visit.attended for visit in Visit.objects.order_by("start")] == [False, False, None, True, True]


@pytest.mark.parametrize("day", ["9999-12-31", "31/12/2099", "1900-01-01 00:00:00.000", "0000-00-00"])
def test_a_stand_in_date_is_no_death_and_no_discharge(load, day):
    load({"patients": f"patient_id,death_date,left_date\n009,{day},{day}\n"})
    assert patient_numbered("009").death_date is None
    assert periods_of("009")[0][2] is None


def test_a_retraction_without_updated_at_is_not_taken_for_older(load):
    row = "n1,007,2024-01-06,Low mood.,2024-01-06"
    load({"notes": f"{NOTES},recorded_at,status,updated_at\n{row},final,2024-02-01\n"})
    load({"notes": f"{NOTES},recorded_at,status\n{row},deleted\n"})
    assert texts() == []


def test_an_old_letter_sent_again_under_the_same_manifest_overwrites_nothing(load):
    manifest = {"manifest": "note_id,patient_id,date,file\nn1,007,2024-01-06,a.txt\n"}
    for text in ("Draft.", "Corrected.", "Draft."):
        load(manifest | {"a.txt": text})
    assert texts() == ["Corrected."]


def test_quotation_marks_in_an_unquoted_tsv_are_text_and_never_join_two_patients(load):
    rows = [
        NOTES,
        'n1,007,2024-01-01,"I feel low" she said.',
        'n2,007,2024-01-02,"Fine',
        'n3,008,2024-01-03,He said ok"',
        'n4,008,2024-01-04,"Two\nlines."',
    ]
    load({"notes.tsv": "\n".join(rows).replace(",", "\t")})
    assert texts() == ['"I feel low" she said.', 'He said ok"', "Two\nlines."]
    assert problems() == ["notes.tsv, line 3: A quotation mark is out of place or never closed."]


def test_emptying_the_last_cell_of_a_worksheet_row_takes_the_value_back(load):
    for died in (date(2024, 1, 1), None):
        workbook = Workbook()
        workbook.active.append(["MRN", "Surname", "Date of death"])
        workbook.active.append(["007", "Okafor", died])
        workbook.save(saved := io.BytesIO())
        load({"patients.xlsx": saved.getvalue()})
        assert patient_numbered("007").death_date == died


def test_every_page_of_a_fhir_document_is_kept(load):
    pages = [("text/html", b"<p>One.</p>"), ("text/plain", b"One."), ("text/plain", b"Two.")]
    resource = {
        "resourceType": "DocumentReference",
        "id": "d1",
        "subject": {"reference": "Patient/007"},
        "date": "2024-01-06",
        "content": [
            {"attachment": {"contentType": kind, "data": base64.b64encode(page).decode()}}
            for kind, page in pages
        ],
    }
    load({"documents.ndjson": json.dumps(resource)})
    assert texts() == ["One.\n\nTwo."]


@pytest.mark.parametrize("written", ["15JAN2024:10:30:00", "15-JAN-24 10.30.00.000000 AM"])
def test_times_from_sas_and_oracle_are_read(load, written):
    assert load({"notes": f"{NOTES}\nn1,007,{written},Low mood.\n"})["notes"] == counts(created=1)
    assert Note.objects.get().date == date(2024, 1, 15)


def test_a_remembered_date_order_never_overrules_the_one_given(load):
    titles = NOTES.split(",")
    Layout.objects.create(
        source=Source.objects.get(),
        signature=signature_of(titles),
        table="notes",
        columns={title: title for title in titles},
        date_order="dmy",
    )
    with pytest.raises(CommandError, match="remembered as dmy"):
        load({"notes": f"{NOTES}\nn1,007,03/04/2024,Low mood.\n"}, "--date-order=mdy")


def test_one_teams_old_period_leaves_the_patient_with_the_team_that_has_them_now(load):
    load({"periods": "patient_id,team,start,end\n007,South,2010-01-01,2011-01-01\n"}, team="South")
    assert [(team, responsible) for team, *_, responsible in periods_of("007")] == [
        ("South", False),
        ("North", True),
    ]


def test_a_rejected_period_does_not_open_another_teams_patient(load):
    load({"periods": "patient_id,team,start,end\n007,South,2024-03-01,2024-01-01\n"} | NOTE, team="South")
    assert texts() == []


def test_a_new_patient_whose_period_is_rejected_does_not_fall_to_the_importing_team(load):
    periods = "patient_id,team,start\n009,South,soon\n010,North,soon\n"
    report = load({"patients": "patient_id\n009\n010\n", "periods": periods})
    assert report["patients"] == counts(created=1)
    assert "team is not known until periods.csv, line 2" in problems()[0]


@pytest.mark.parametrize(
    ("header", "row", "text"),
    [
        (NOTES, "n1,007,2024-01-06,{}", "Low mood.\nWants to die."),
        (NOTES, "n1,007,2024-01-06,{}", 'Low mood.\n-----\n"No way out" she said.\n50mg'),
        (f"{NOTES},author", "n1,007,2024-01-06,{},Kay", "Low mood.\nTired.\n50mg"),
        ("note_id,text,patient_id,date", "n1,{},007,2024-01-06", "Low mood.\nTired."),
    ],
)
@pytest.mark.parametrize("is_last", [False, True])
def test_an_unquoted_note_of_several_lines_is_put_together(load, header, row, text, is_last):
    rows = [row.format(text), row.replace("n1", "n2").replace("007", "008").format("Well.")]
    report = load({"notes": "\n".join([header, *(rows[::-1] if is_last else rows), ""])})
    assert (texts(), report["rejected"]) == ([text, "Well."], 0)


@pytest.mark.parametrize(
    ("header", "row", "text"),
    [
        (NOTES, "{},007,2024-01-06,{}", "Low mood.\nTired, and wants to die."),
        (NOTES, "{},007,2024-01-06,{}", "Low mood.\nSertraline, 50mg, since May, no help"),
        (NOTES, "{},007,2024-01-06,{}", "Low mood.\n\nPrinted on Monday"),
        (f"{NOTES},author", "{},007,2024-01-06,{},Kay", "Low, tired.\nWants to die."),
        ("text,note_id,patient_id,date", "{1},{0},007,2024-01-06", "Wants to die.\nTired."),
    ],
)
def test_an_unquoted_note_whose_end_is_in_doubt_is_rejected_whole(load, header, row, text):
    load({"notes": "\n".join([header, row.format("n0", "Well."), row.format("n1", text), ""])})
    (problem,) = problems()
    assert texts() == ["Well."]
    assert problem.startswith("notes.csv, line 3: The text seems to run on to line")


def test_an_unquoted_note_keeps_its_paragraphs(load):
    load({"notes": f"{NOTES}\nn1,007,2024-01-06,One.\n\nTwo.\n\nn2,007,2024-01-07,Well.\n\n(2 rows)\n"})
    assert texts() == ["One.\n\nTwo.", "Well."]


def test_a_stray_line_or_a_short_row_is_not_taken_into_the_note_before_it(load):
    rows = [
        'n1,007,2024-01-06,"Quoted."',
        "Page 2",
        "n2,007,2024-01-07,Bare.",
        "n3,008,2024-01-08",
        "(3 rows)",
    ]
    report = load({"notes": "\n".join([NOTES, *rows])})
    assert (texts(), report["rejected"]) == (["Quoted.", "Bare."], 2)
