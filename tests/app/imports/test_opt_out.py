import csv
import io
import json

from django.urls import reverse
from fhir.resources.R4B.bundle import Bundle

from clinic_app.records.models import Patient
from tests.api_client import api_of
from tests.builders import write_note


def opted_out():
    return set(Patient.objects.filter(research_opt_out=True).values_list("number", flat=True))


def test_only_the_source_that_said_yes_takes_an_opt_out_back(load, team):
    load({"patients": "patient_id,research_opt_out\nA,yes\nB,no\nC,\n"})
    assert opted_out() == {"A"}
    Patient.objects.filter(number="C").update(research_opt_out=True)
    load({"patients": "patient_id,family_name\nA,Lund\n"})
    load({"patients": "patient_id,research_opt_out\nA,\nB,1\nC,no\n"})
    assert opted_out() == {"A", "B", "C"}
    load({"patients": "patient_id,research_opt_out\nA,no\n"})
    assert opted_out() == {"B", "C"}


def test_the_form_and_the_api_set_it_and_exports_carry_it(browser, clinician, patient):
    details = {"number": patient.number, "family_name": "Okafor", "birth_date": "1970-05-17"}
    browser.post(
        reverse("edit_patient", args=[patient.pk]), details | {"seen_version": 1, "research_opt_out": "on"}
    )
    assert "opted out of research" in browser.get(reverse("record", args=[patient.pk])).text

    api = api_of(clinician)
    write_note(patient, "Mood is low.")
    [row] = csv.DictReader(io.StringIO(api.get("/api/v1/exports/note_vectors.csv").getvalue().decode()))
    assert row["research_opt_out"] == "1"
    bundle = api.get(f"/api/v1/patients/{patient.pk}/fhir").getvalue()
    Bundle.model_validate_json(bundle)
    assert "Consent" in [entry["resource"]["resourceType"] for entry in json.loads(bundle)["entry"]]

    url = f"/api/v1/patients/{patient.pk}"
    assert api.patch(url, {"version": 2, "ethnicity": "Irish"}).json()["research_opt_out"] is True
    assert api.patch(url, {"version": 3, "research_opt_out": False}).json()["research_opt_out"] is False
