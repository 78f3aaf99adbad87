import json
import re

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import DatabaseError, models, transaction
from django.urls import reverse

from clinic_app.annotation.models import Sign
from clinic_app.audit.models import AuditEntry
from clinic_app.console.records.merging import merge
from clinic_app.console.records.relations import keys_to
from clinic_app.exchange.models import Import
from clinic_app.exchange.services import Options, import_uploads
from clinic_app.records.models import Erasure, Note, Patient, Revision
from tests.api_client import api_of
from tests.app.marker import full_record, measure_reader_on
from tests.app.security.tables import all_rows, tables_holding
from tests.builders import make_patient, run_jobs, write_note

WORD = "Zebedee"
TABLES = {
    "patients": f"patient_id,family_name,birth_date\n{WORD}-1,{WORD},1970-05-17\n008,Reyes,1981-11-02\n",
    "visits": f"visit_id,patient_id,start,service\nv1,{WORD}-1,2024-01-05,{WORD}\nv2,{WORD}-1,never,{WORD}\n",
    "notes": f"""
        note_id,patient_id,date,text
        n1,{WORD}-1,2024-01-05,{WORD} is well.
        n2,{WORD}-1,someday,{WORD} is not.
        n3,{WORD}-1,2024-01-05,{WORD},with,stray,commas
        n4,008,2024-01-05,Seen.
        n5,008,someday,Seen again.
    """,
}
PERSON = {
    "resourceType": "Patient",
    "id": "5f0c-uuid",
    "identifier": [{"system": "urn:hospital", "value": f"{WORD}-1"}],
    "name": [{"family": WORD}],
    "birthDate": "1970-05-17",
}
ENCOUNTER = {
    "resourceType": "Encounter",
    "id": "e1",
    "status": "finished",
    "subject": {"reference": "Patient/5f0c-uuid"},
    "period": {"start": "2024-02-01"},
}
FHIR = {"all.ndjson": f"{json.dumps(PERSON)}\n{json.dumps(ENCOUNTER)}\n"}
OMOP = {"person": f"person_id,person_source_value,year_of_birth,gender_concept_id\n77,{WORD}-1,1970,8532\n"}


@pytest.fixture
def erase(console):
    def run(patient):
        form = {"ground": "request", "number": patient.number}
        assert console.post(reverse("erase_patient", args=[patient.pk]), form).status_code == 302
        run_jobs()
        assert Erasure.objects.get(patient_id=patient.pk).finished_at

    return run


def upload(actor, name, content):
    files = [SimpleUploadedFile(name, content.encode())]
    run = import_uploads(actor=actor, options=Options(team="North", dry_run=True), files=files)
    run_jobs()
    return run


def files_holding(word, root):
    return [path for path in root.rglob("*") if path.is_file() and word.encode() in path.read_bytes()]


def test_nothing_of_an_erased_patient_is_left_and_everyone_else_is_whole(
    erase, load, team, administrator, browser, settings
):
    bystander, erased = full_record(team, "Bystander"), full_record(team, WORD)
    measure_reader_on(bystander, erased)
    patient = erased.patient
    load(TABLES)
    load({f"{WORD}_{WORD}.ndjson": FHIR["all.ndjson"]}, "--source=Other")
    load({"patients": f"patient_id,family_name,given_name,birth_date\n{WORD}-1,Other,{WORD},1999-01-01\n"})
    twin = make_patient(team, family_name=WORD)
    write_note(twin, f"{WORD} again.")
    merge(actor=administrator, survivor=patient, duplicate=twin)
    write_note(patient, f"{WORD} is still to be read.", read=False)
    upload(administrator, "patients.csv", TABLES["patients"])
    unrelated = upload(administrator, "patients.csv", "patient_id\n009\n")
    assert len(tables_holding(WORD)) > 15
    assert files_holding(WORD, settings.MEDIA_ROOT)
    others = tables_holding("Bystander")

    erase(patient)
    assert (
        tables_holding(WORD)
        == files_holding(WORD, settings.MEDIA_ROOT) + files_holding(WORD, settings.HOME)
        == []
    )
    left = {
        label for label, rows in all_rows().items() for row in rows if row.get("patient_id") == patient.pk
    }
    assert left == {"audit.AuditEntry", "records.Erasure"}
    assert tables_holding("Bystander") == others
    assert Sign.objects.get().pk == bystander.ids["sign_id"]
    assert tables_holding("Seen again") == ["exchange.Problem"]
    assert Import.objects.get(state="previewed") == unrelated
    for url in ("/", reverse("crisis_list"), reverse("chart", args=[bystander.patient.pk])):
        assert "BYSTANDER" in browser.get(url).text
    with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
        Revision.objects.update(text="")


@pytest.mark.parametrize("first", [TABLES, FHIR, OMOP], ids=["tables", "fhir", "omop"])
def test_no_later_import_brings_them_back(erase, load, team, clinician, first):
    load(first)
    erase(Patient.objects.get(number=f"{WORD}-1"))
    only_rows = {"notes": f"note_id,patient_id,date,text\nn9,5f0c-uuid,2024-03-01,{WORD} rang.\n"}
    by_visit = {"forms": f"visit_id,category,sign\nv1,Mood,{WORD} low\n"}
    for files in (TABLES, FHIR, OMOP, only_rows, by_visit):
        load(files)
    load(TABLES, "--source=Another")
    again = {"number": f"{WORD.lower()}-1", "family_name": WORD, "birth_date": "1970-05-17"}
    assert api_of(clinician).post("/api/v1/patients", again).status_code == 422
    assert tables_holding(WORD) == []
    assert {note.patient.number for note in Note.objects.all()} == {"008"}


def test_an_erasure_needs_the_number_hides_at_once_and_can_allow_a_return(console, browser, patient, team):
    url = reverse("erase_patient", args=[patient.pk])
    assert console.post(url, {"ground": "order", "number": "another"}).status_code == 422
    assert (
        "being erased" in console.post(url, {"ground": "order", "number": patient.number}, follow=True).text
    )
    assert browser.get(reverse("chart", args=[patient.pk])).status_code == 404
    run_jobs()
    assert AuditEntry.objects.filter(patient_id=patient.pk, event="patient_erased").exists()
    assert "It was erased" in console.post(reverse("console_records"), {"number": patient.number}).text
    console.post(reverse("release_erased", args=[Erasure.objects.get().pk]))
    assert make_patient(team, number=patient.number).pk != patient.pk


# Columns that name a patient's row without a foreign key, and what erasure does about each.
HANDLED_BY_HAND = {
    "audit.AuditEntry.patient_id": "kept: an id that leads nowhere",
    "records.Erasure.patient_id": "kept likewise",
    "alerts.Disclosure.questionnaire_id": "the row goes with its alert",
    "annotation.Survey.newest_revision_id": "a high-water mark",
    "crisis.CrisisList.last_visit_id": "a high-water mark",
    "crisis.CrisisList.crisis_visits": "erasing.forget_crisis_visits",
    "exchange.Link.patient_id": "exchange.forgetting",
    "exchange.Change.patient_id": "exchange.forgetting",
    "records.Patient.latest_note": "the row goes",
}


def test_every_model_that_refers_to_a_patient_is_handled():
    """A foreign key that deletes is followed by itself. Any other needs a step, and a line above."""
    theirs, unfollowed = [Patient], set()
    for model in theirs:
        for key in keys_to(model):
            if key.remote_field.on_delete is models.SET_NULL:
                unfollowed.add(f"{key.model._meta.label}.{key.name}")
            elif key.model not in theirs:
                theirs.append(key.model)
    names = "patient|note|revision|visit|diagnosis|finding|correction|alert|questionnaire|item"
    for model in apps.get_models():
        for field in model._meta.concrete_fields:
            ending = "(s|_ids?)" if isinstance(field, models.JSONField) else "_ids?"
            if not field.is_relation and re.search(f"(^|_)({names}){ending}$", field.name):
                unfollowed.add(f"{model._meta.label}.{field.name}")
    assert unfollowed == HANDLED_BY_HAND.keys()
    shared = {
        "accounts.Team",
        "accounts.User",
        "crisis.CrisisList",
        "annotation.Project",
        "registry.ModelVersion",
    }
    assert not shared & {model._meta.label for model in theirs}
