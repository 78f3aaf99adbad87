"""The plain tables, through the command."""

from datetime import date

import pytest
from django.apps import apps
from django.core.management import CommandError

from clinic_app.analysis.models import Finding
from clinic_app.audit.models import AuditEntry
from clinic_app.jobs.models import Job
from clinic_app.records.models import Diagnosis, Note, Patient, Visit
from clinic_app.records.selectors import patients_visible_to
from tests.builders import make_user, run_jobs
from tests.import_results import counts, patient_numbered, periods_of, problems, texts

EVERYTHING = {
    "patients": """
        patient_id,given_name,family_name,birth_date,sex,death_date,left_date,keyworker
        007,Zoë,Okafor,1970-05-17,F,,,jo
        008,Tom,Reyes,1981-11-02,M,2024-06-01,,
        009,Ann,Lund,1990-01-30,,,2024-03-01,nobody
    """,
    "visits": """
        visit_id,patient_id,start,end,kind,attended,cgi_s,gaf,recorded_at
        v1,007,2024-01-05,2024-01-20,Inpatient,yes,5,35,2024-01-21T09:00:00Z
        v2,008,2023-02-01,,phone,DNA,,,
    """,
    "notes": 'note_id,patient_id,date,text,visit_id\nn1,007,2024-01-06,"Low mood.\r\nPoor sleep.",v1\n',
    "diagnoses": "patient_id,date,code\n007,2024-01-05,f321\n008,2023-02-01,295.30\n008,2023-02-01,I10\n",
    "medications": "patient_id,name,start,end\n007,Sertraline 50 mg,2024-01-06,\n",
    "referrals": "patient_id,date,referrer,service\n007,2023-12-01,GP,Crisis team\n",
    "interventions": "patient_id,date,name\n007,2024-02-01,CBT session\n",
    "signs": "visit_id,category,sign\nv1,Mood,depressed\nv2,Sleep,poor\nv1,Affect,flat\n",
}
KINDS = {
    "patients": 3,
    "visits": 2,
    "notes": 3,
    "diagnoses": 3,
    "medications": 1,
    "referrals": 1,
    "interventions": 1,
}


def test_every_table_loads_once(load, team):
    keyworker = make_user("clinician", team, username="jo")
    first, again = load(EVERYTHING), load(EVERYTHING)

    assert {kind: first[kind] for kind in KINDS} == {kind: counts(n) for kind, n in KINDS.items()}
    assert {kind: again[kind] for kind in KINDS} == {kind: counts(unchanged=n) for kind, n in KINDS.items()}
    assert (first["rejected"], first["unmapped_diagnoses"], first["unmapped_codes"][0]["code"]) == (
        0,
        1,
        "I10",
    )
    stay, missed = Visit.objects.order_by("-start")
    assert (stay.kind, stay.end, stay.cgi_s, stay.gaf, stay.recorded_at.day) == (
        "inpatient",
        date(2024, 1, 20),
        5,
        35,
        21,
    )
    assert (missed.attended, missed.gaf, missed.recorded_at) == (False, None, None)
    assert set(Diagnosis.objects.values_list("system", "code")) == {
        ("icd10", "F32.1"),
        ("icd9", "295.30"),
        ("icd10", "I10"),
    }
    assert texts()[1:] == ["Mood: depressed\nAffect: flat", "Low mood.\nPoor sleep."]
    assert Note.objects.filter(is_form=True, visit=stay, date=stay.start).count() == 1
    assert Job.objects.filter(kind="read_note").count() == 3
    assert patient_numbered("007").latest_note.date == date(2024, 1, 6)
    assert patient_numbered("007").periods.get().keyworker == keyworker
    assert patients_visible_to(keyworker).count() == 3
    assert AuditEntry.objects.filter(event="record_created").count() == sum(KINDS.values())
    run_jobs()
    assert Finding.objects.filter(code="mood.depressed", patient__number="007").exists()


def test_a_dry_run_gives_the_same_counts_and_stores_nothing(load):
    files = EVERYTHING | {"more notes": "note_id,patient_id,date,text,visit_id\nn2,008,2024-01-06,Well.,v1\n"}
    dry = load(files, "--dry-run")
    for app in ("records", "exchange", "accounts", "jobs", "audit"):
        assert not [model for model in apps.get_app_config(app).get_models() if model.objects.exists()]
    assert dry["rejected"] == 1
    assert dry == load(files)


def test_a_patient_with_no_period_gets_one_that_covers_their_records(load):
    load({"patients": EVERYTHING["patients"]})
    load(EVERYTHING)
    assert periods_of("007") == [("North", "2023-12-01", None, "", True)]
    assert periods_of("008") == [("North", "2023-02-01", "2024-06-01", "death", True)]
    assert periods_of("009") == [("North", "2024-03-01", "2024-03-01", "discharge", True)]

    load({"patients": "patient_id,death_date,left_date\n007,2025-01-01,\n008,,\n009,,\n"})
    assert [periods_of(number)[0][2] for number in ("007", "008", "009")] == ["2025-01-01", None, None]


def test_periods_fill_many_teams_and_replace_an_assumed_one(load, two_patients):
    report = load(
        {
            "periods": """
                patient_id,team,start,end,ending
                007,South,2022-03-01,,
                007,East,2020-01-01,2022-03-01,
                007,east.,2021-01-01,2021-06-01,
                008,West,2019-01-01,,
            """,
            "notes": "note_id,patient_id,date,text\nn1,007,2024-01-06,Well.\n",
        }
    )
    assert periods_of("007") == [
        ("East", "2020-01-01", "2022-03-01", "transfer", False),
        ("South", "2022-03-01", None, "", True),
    ]
    assert periods_of("008") == [("West", "2019-01-01", None, "", True)]
    assert (report["notes"], sorted(report["new_teams"])) == (counts(1), ["East", "South", "West"])
    assert problems() == ["periods.csv, line 4: The patient is already with this team for some of this time."]


def test_bad_rows_are_listed_by_line_and_good_rows_load(load, two_patients, tmp_path):
    notes = """
        note_id,patient_id,date,text
        n1,007,2024-01-06,"Two
        lines."
        n2,7,2024-01-06,Lost its zeros.
        n3,007,2024-02-30,=HYPERLINK(1)
        n4,007,2024-01-06,
        n5,007,2024-01-06,A comma, unquoted.
        n6,007,2024-01-06,"Never closed
        n7,007,2024-01-07,Good.
        n7,008,2024-01-07,Same id.
        1.2E+11,007,2024-01-07,Damaged id.
    """
    report = load({"notes": notes}, f"--rejects={tmp_path}/rejects.csv")
    assert (texts(), report["rejected"]) == (["Two\nlines.", "Good."], 7)
    causes = [
        "4: No patient 7",
        "5: “2024-02-30” in date",
        "6: The note is empty",
        "7: The row has more cells",
    ]
    causes += ["8: A quotation mark", "10: notes.csv, line 9 has the same id", "11: A spreadsheet has turned"]
    for problem, cause in zip(problems(), causes, strict=True):
        assert problem.startswith(f"notes.csv, line {cause}")
    assert "'=HYPERLINK(1)" in (tmp_path / "rejects.csv").read_text()


@pytest.mark.parametrize("cells", ["2024-01-04,,,", ",spa,,", ",,8,", ",,,50.5", ",,,nan?", "soon,,,"])
def test_a_value_that_cannot_be_right_rejects_its_row(load, two_patients, cells):
    report = load({"visits": f"visit_id,patient_id,start,end,kind,cgi_s,gaf\nv1,007,2024-01-05,{cells}\n"})
    assert (report["rejected"], Visit.objects.count()) == (1, 0)


def test_common_other_names_are_recognised_and_the_rest_reported(load):
    report = load(
        {
            "a": "MRN,Surname,First Name,DOB,Gender,Postcode\n12,Lund,Ann,30 Jan 1990,Woman,AB1\n",
            "b": "EncounterID,MRN,Admit Date,Discharge Date,Encounter Type\ne1,12,2024-01-05,2024-01-06,ED\n",
            "c": "MRN,Test,Result\n12,Lithium,0.6\n",
        }
    )
    patient = patient_numbered("12")
    assert (str(patient), patient.birth_date, patient.sex) == ("LUND, Ann", date(1990, 1, 30), "female")
    assert patient.visits.get().kind == "emergency"
    assert (report["unused_columns"], report["unused"]) == ({"a.csv": ["Postcode"]}, {"Rows of c.csv": 1})


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"notes": "note_id,patient_id,date\nn1,1,2024-01-01\n"}, "no column for text"),
        ({"export": "note_id,patient_id,author\nn1,1,Jo\n"}, "no column for date, text"),
        ({"patients": "patient_id,sex,Sex\n1,f,m\n"}, "Two columns are named"),
        ({"stock": "item,price\npen,2\n"}, "No table of records"),
        ({"patients": ""}, "The file is empty"),
        ({"patients.xlsx": b"not a workbook"}, "damaged"),
    ],
)
def test_a_file_that_cannot_be_understood_is_refused_with_its_cause(load, files, cause):
    with pytest.raises(CommandError, match=cause):
        load(files)
    assert not Patient.objects.exists()


def test_imported_entries_show_in_the_record(load, browser):
    load(EVERYTHING)
    url = f"/patients/{patient_numbered('007').pk}/record/"
    for words in ("Sertraline 50 mg", "Referred to Crisis team by GP", "CBT session"):
        assert words in browser.get(url).text
    found = browser.post(url, {"q": "sertraline"}).text
    assert "Sertraline 50 mg" in found
    assert "CBT session" not in found


def test_a_table_that_repeats_the_patients_details_is_not_taken_for_patients(load, two_patients):
    table = "visit_id,MRN,date,Surname,Forename,DOB,Sex\nv1,007,2024-01-05,Okafor,Zoë,1970-05-17,F\n"
    assert load({"export": table})["visits"] == counts(1)


@pytest.mark.parametrize(("file", "title"), [("patients", "Name"), ("export", "Patient Name")])
def test_a_full_name_in_one_column_is_parted(load, file, title):
    names = {
        "Zoë Ann Okafor": ("Zoë Ann", "Okafor"),
        "Reyes Soto, Tom": ("Tom", "Reyes Soto"),
        "LUND Ann": ("Ann", "LUND"),
        "Mrs Eva van der Berg": ("Eva", "van der Berg"),
        "Sam Hill, Jr.": ("Sam", "Hill Jr."),
        "Suharto": ("", "Suharto"),
        "": ("", ""),
    }
    rows = "".join(f'{number},"{name}"\n' for number, name in enumerate(names))
    assert load({file: f"MRN,{title}\n{rows}"})["unused_columns"] == {}
    assert list(Patient.objects.order_by("number").values_list("given_name", "family_name")) == [
        *names.values()
    ]


def test_a_bare_name_column_in_another_table_renames_nobody(load, two_patients):
    report = load({"allergies": "patient_id,name\n007,Penicillin\n", "patients": "patient_id\n007\n"})
    assert (str(patient_numbered("007")), report["unused"]) == ("OKAFOR, Zoë", {"Rows of allergies.csv": 1})
