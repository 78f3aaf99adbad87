import csv
import io
from dataclasses import replace
from datetime import date

import polars as pl
import pytest
from django.urls import reverse

from clinic_app.analysis.corrections import Concept, Place, Seen, add_finding, judge_finding
from clinic_app.analysis.models import Verdict
from clinic_app.analysis.selectors import progress_of
from clinic_app.audit.models import AuditEntry, Event
from clinic_app.exports import outcomes, selection
from clinic_app.exports.formats import FORMATS
from clinic_app.exports.selection import Selection
from clinic_app.exports.tables import TABLES
from clinic_app.records.notes import edit_note
from clinic_app.records.services import set_in_error
from ml_engine.codebook import SYNDROMES, rows_of
from tests.builders import days_ago, make_patient, make_team, make_user, signed_in, write_note

CODES = [row["code"] for row in sorted(rows_of("sa_factors.csv"), key=lambda row: int(row["index"]))]
TEXT = "Seen 🙂 today. Reports suicidal ideation. Affect is flat. GAF 45."
NOTHING = "Parking permit renewed."


def request(client, table, suffix="csv", **fields):
    return client.post(reverse("export"), {"table": table, "suffix": suffix, **fields})


def export(client, table, **fields):
    content = request(client, table, **fields).getvalue().decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(content, newline="")))


def factors(row):
    return {code: row[code] for code in CODES}


def test_a_vector_has_the_241_factors_in_codebook_order(browser, patient):
    note = write_note(patient, TEXT)
    (row,) = export(browser, "note_vectors")
    assert len(CODES) == 241
    assert list(row)[-241:] == CODES
    assert (row["record_number"], row["note_id"], row["status"]) == (patient.number, str(note.pk), "read")
    assert row["model_version"] == note.current_revision().reading.model_version
    found = set(note.findings.values_list("code", flat=True))
    assert factors(row) == {code: str(int(code in found)) for code in CODES}
    assert row["suicidal.ideation"] == row["affect.flat"] == "1"


@pytest.mark.parametrize(
    ("table", "columns"),
    [("note_vectors", CODES), ("syndromes", SYNDROMES), ("scores", ["value"]), ("findings", ["code"])],
)
def test_a_note_that_was_not_read_is_listed_with_no_values(browser, unread_notes, table, columns):
    rows = export(browser, table)
    assert {row["status"]: int(row["note_id"]) for row in rows} == {s: n.pk for s, n in unread_notes.items()}
    assert {row[name] for row in rows for name in columns} == {""}


def test_an_edited_note_loses_its_values_until_it_is_read_again(browser, patient):
    edit_note(actor=None, note=write_note(patient, TEXT), text="Denies SI.", seen_version=1, fields=[])
    (row,) = export(browser, "note_vectors")
    assert (row["status"], set(factors(row).values())) == ("waiting", {""})


def test_a_note_edited_in_mid_export_does_not_come_out_as_zeros(browser, patient, monkeypatch):
    note = write_note(patient, TEXT)

    def then_edit(notes):
        progress = progress_of(notes)
        edit_note(actor=None, note=note, text="Plans to hang himself.", seen_version=1, fields=[])
        return progress

    monkeypatch.setattr(outcomes, "progress_of", then_edit)
    (row,) = export(browser, "note_vectors")
    assert (row["status"], set(factors(row).values())) == ("waiting", {""})


def test_a_visit_has_zeros_only_if_all_its_notes_were_read(browser, patient):
    whole, partly, unread, _ = [patient.visits.create(start=days_ago(days)) for days in (9, 8, 7, 6)]
    write_note(patient, "Affect is flat.", visit=whole)
    write_note(patient, "Reports suicidal ideation.", visit=whole)
    write_note(patient, "Affect is flat.", visit=partly)
    write_note(patient, TEXT, visit=partly, read=False)
    write_note(patient, TEXT, visit=unread, read=False)
    shown = ["status", "notes", "affect.flat", "suicidal.ideation", "homicidal.plan"]
    assert [[row[name] for name in shown] for row in export(browser, "visit_vectors")] == [
        ["read", "2", "1", "1", "0"],
        ["partly_read", "2", "1", "", ""],
        ["not_read", "1", "", "", ""],
        ["no_notes", "0", "", "", ""],
    ]


def test_findings_carry_their_evidence_and_the_clinicians_corrections(browser, clinician, patient):
    note, empty = write_note(patient, TEXT), write_note(patient, NOTHING)
    about = {"actor": clinician, "note": note, "seen": Seen(1, 0)}
    for code, verdict in [("affect.flat", Verdict.REJECTED), ("suicidal.ideation", Verdict.CONFIRMED)]:
        found = note.findings.get(code=code)
        judge_finding(**about, place=Place(code, found.start, found.end), verdict=verdict)
    add_finding(**about, words="today", start=None, concept=Concept("falls", "negated"))

    *found, last = export(browser, "findings")
    assert [(row["code"], row["source"], row["assertion"], row["value"]) for row in found] == [
        ("falls", "added", "negated", ""),
        ("suicidal.ideation", "confirmed", "", ""),
        ("gaf", "model", "", "45"),
    ]
    assert all(TEXT[int(row["start"]) : int(row["end"])] == row["evidence"] for row in found)
    assert found[1]["sentence"] == "Reports suicidal ideation."
    assert (last["note_id"], last["status"], last["code"]) == (str(empty.pk), "read", "")
    assert export(browser, "note_vectors")[0]["affect.flat"] == "0"


def test_a_syndrome_takes_the_gravest_of_its_mentions(browser, clinician, patient):
    note = write_note(patient, NOTHING)
    said = [
        ("Parking", "falls", "present"),
        ("permit", "falls", "negated"),
        ("renewed", "dementia", "other_person"),
    ]
    for words, *concept in said:
        add_finding(
            actor=clinician, note=note, seen=Seen(1, 0), words=words, start=None, concept=Concept(*concept)
        )
    (row,) = export(browser, "syndromes")
    assert (row["falls"], row["dementia"], row["weight_loss"]) == (
        "present",
        "other_person",
        "not_documented",
    )


def test_ratings_stand_apart_from_what_notes_say_and_only_a_denial_is_zero(browser, patient):
    patient.visits.create(start=days_ago(9), gaf=60, cgi_s=4)
    patient.visits.create(start=days_ago(8))
    for days, text in [(3, TEXT), (2, "Denies suicidal ideation."), (1, NOTHING)]:
        write_note(patient, text, days=days)
    assert [
        (row["measure"], row["source"], row["status"], row["value"]) for row in export(browser, "scores")
    ] == [
        ("rated_gaf", "clinician_rating", "present", "60"),
        ("rated_cgi_s", "clinician_rating", "present", "4"),
        ("suicidality_documented", "read_from_note", "present", "1"),
        ("stated_gaf", "read_from_note", "present", "45"),
        ("estimated_severe_impairment", "model_estimate", "estimated", ""),
        ("suicidality_documented", "read_from_note", "denied", "0"),
        ("suicidality_documented", "read_from_note", "not_documented", ""),
    ]


@pytest.mark.parametrize("table", TABLES)
def test_an_export_is_scoped_and_audited_by_patient(browser, clinician, team, other_team, table, monkeypatch):
    monkeypatch.setattr(selection, "ENTRIES_A_BATCH", 4)
    *mine, struck = [make_patient(team) for _ in range(4)]
    demo = make_patient(make_team("Demo", synthetic=True))
    for each in (*mine, struck, make_patient(other_team), demo):
        write_note(each, TEXT, visit=each.visits.create(start=days_ago(1), gaf=50))
    make_patient(team)
    set_in_error(actor=clinician, record=struck, seen_version=1, reason="Duplicate")
    mistake = write_note(mine[0], NOTHING)
    set_in_error(actor=clinician, record=mistake, seen_version=1, reason="Wrong patient")

    rows = export(browser, table)
    assert {(int(row["patient_id"]), row["record_number"]) for row in rows} == {
        (p.pk, p.number) for p in mine
    }
    assert str(mistake.pk) not in {row.get("note_id") for row in rows}
    limits = (len(rows) - 1, len(rows))
    assert [TABLES[table].is_longer_than(n, Selection(clinician).scope()) for n in limits] == [True, False]
    logged = AuditEntry.objects.filter(event=Event.EXPORTED, user=clinician, detail__file=f"{table}.csv")
    assert [each.patient_id for each in logged.order_by("pk")] == [None, *(each.pk for each in mine)]


def test_rows_leave_a_batch_at_a_time_and_never_ahead_of_the_audit(browser, team, monkeypatch):
    monkeypatch.setattr(selection, "ENTRIES_A_BATCH", 1)
    first, second = make_patient(team), make_patient(team)
    for each in (first, second):
        write_note(each, TEXT, read=False)
    pieces = iter(request(browser, "note_vectors").streaming_content)
    next(pieces)
    assert first.number.encode() in next(pieces)
    logged = AuditEntry.objects.filter(event=Event.EXPORTED).exclude(patient_id=None)
    assert [each.patient_id for each in logged] == [first.pk]


def test_an_export_can_be_narrowed_by_team_dates_and_patient(team, other_team, patient):
    client, elsewhere = signed_in(make_user("expert", team, other_team)), make_patient(other_team)
    notes = [write_note(patient, TEXT, days=days, read=False).pk for days in (30, 20, 10)]
    theirs = write_note(elsewhere, TEXT, read=False).pk

    def exported(**fields):
        return [int(row["note_id"]) for row in export(client, "note_vectors", **fields)]

    assert exported() == [*notes, theirs]
    assert exported(team=other_team.pk) == [theirs]
    assert exported(since=days_ago(20), until=days_ago(10)) == notes[1:]
    own = client.post(
        reverse("export_patient", args=[elsewhere.pk]), {"table": "scores", "suffix": "parquet"}
    )
    assert pl.read_parquet(own.getvalue())["note_id"].to_list() == [theirs]


def test_a_refusal_says_why_and_exports_nothing(browser, patient, other_team, monkeypatch):
    monkeypatch.setitem(FORMATS, "xlsx", replace(FORMATS["xlsx"], max_rows=lambda table: 1))
    write_note(patient, TEXT)
    for fields, words in [
        ({"since": date(2020, 1, 2), "until": date(2020, 1, 1)}, "The last date is before the first"),
        ({"team": other_team.pk}, "Select a valid choice"),
        ({"suffix": "xlsx"}, "Choose CSV or Parquet"),
    ]:
        response = request(browser, "findings", **fields)
        assert response.status_code == 422
        assert words in response.text
    assert not AuditEntry.objects.filter(event=Event.EXPORTED).exists()


def test_a_demo_export_says_so_in_its_name(browser):
    demo_user = make_team("Demo", synthetic=True).duty_clinician
    assert "synthetic" in request(signed_in(demo_user), "scores")["Content-Disposition"]
    assert "synthetic" not in request(browser, "scores")["Content-Disposition"]
