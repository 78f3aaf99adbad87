import json
import re
from base64 import b64decode

import pytest
from django.core.management import call_command
from django.urls import reverse
from fhir.resources.R4B.bundle import Bundle

from clinic_app.analysis.corrections import Concept, Seen, add_finding
from clinic_app.audit.models import AuditEntry, Event
from clinic_app.exports.fhir.elements import RATING, READING
from clinic_app.records.models import Patient, Visit
from clinic_app.records.services import set_in_error
from tests.app.screening.taking import reply, start_rating
from tests.builders import days_ago, make_patient, make_team, signed_in, write_note

TEXT = "Zoë\x0b reports suicidal ideation. Affect is flat. GAF 45. Came with her mother."


def bundle_of(client, patient):
    """Checked against R4B, which is the same as R4 in the resources that are used."""
    response = client.get(reverse("export_fhir", args=[patient.pk]))
    assert response["Content-Type"] == "application/fhir+json"
    text = response.getvalue().decode()
    Bundle.model_validate_json(text)
    bundle = json.loads(text)
    urls = [entry["fullUrl"] for entry in bundle["entry"]]
    assert len(urls) == len(set(urls))
    assert set(re.findall(r'"reference": "(.*?)"', text)) <= set(urls)
    assert not re.search(r': (null|""|\[\]|\{\})|\\u00[01]', text)
    return bundle


def all_of(bundle, kind):
    return [entry["resource"] for entry in bundle["entry"] if entry["resource"]["resourceType"] == kind]


def observed(bundle, system, code):
    wanted = {"system": system, "code": code}.items()
    return [each for each in all_of(bundle, "Observation") if wanted <= each["code"]["coding"][0].items()]


@pytest.fixture
def note(patient):
    visit = patient.visits.create(start=days_ago(3), gaf=60, cgi_s=4, service="Day clinic")
    return write_note(patient, TEXT, days=3, visit=visit, author="Duty doctor")


def test_a_whole_record_validates_and_is_audited(browser, clinician, patient, note):
    for kind in Visit.Kind:
        patient.visits.create(
            start=days_ago(9), kind=kind, attended=None if kind == "home" else kind != "phone"
        )
    patient.diagnoses.create(date=days_ago(3), code="F32.1", visit=note.visit)
    patient.diagnoses.create(date=days_ago(2), code="E2 B", system="read", rank="")
    patient.medications.create(name="Sertraline 50 mg", start=days_ago(30), end=days_ago(2))
    patient.referrals.create(date=days_ago(40), referrer="General practice")
    patient.interventions.create(date=days_ago(5), name="Safety plan")
    reply(browser, start_rating(browser, patient), 2)
    bundle = bundle_of(browser, patient)

    assert all_of(bundle, "Patient")[0]["name"] == [{"family": "Okafor", "given": ["Zoë"]}]
    assert {(each["class"]["code"], each["status"]) for each in all_of(bundle, "Encounter")} == {
        ("AMB", "finished"),
        ("IMP", "in-progress"),
        ("EMER", "finished"),
        ("VR", "cancelled"),
        ("HH", "unknown"),
        ("UNK", "finished"),
    }
    assert [each["code"]["coding"] for each in all_of(bundle, "Condition")] == [
        [{"system": "http://hl7.org/fhir/sid/icd-10", "code": "F32.1"}],
        [{"system": "urn:mindchart:other-diagnosis-code", "code": "E2 B"}],
    ]
    assert (
        b64decode(all_of(bundle, "DocumentReference")[0]["content"][0]["attachment"]["data"]).decode() == TEXT
    )
    assert all(all_of(bundle, kind) for kind in ("MedicationRequest", "ServiceRequest", "Procedure"))
    assert all_of(bundle, "QuestionnaireResponse")
    assert AuditEntry.objects.filter(event=Event.EXPORTED, user=clinician, patient_id=patient.pk).exists()


def test_what_was_read_is_coded_apart_from_ratings_and_is_never_a_condition(
    browser, clinician, patient, note
):
    concept = Concept("dementia", "other_person")
    add_finding(actor=clinician, note=note, seen=Seen(1, 0), words="her mother", start=None, concept=concept)
    bundle = bundle_of(browser, patient)
    (rated,), (stated,) = observed(bundle, RATING, "gaf"), observed(bundle, READING, "gaf")
    assert (rated["valueInteger"], rated["status"], "device" in rated) == (60, "final", False)
    assert (stated["valueInteger"], stated["status"], "device" in stated) == (45, "preliminary", True)
    assert observed(bundle, READING, "affect.flat")[0]["note"] == [{"text": "Affect is flat."}]
    assert observed(bundle, READING, "suicidality_documented")[0]["valueInteger"] == 1
    (dementia,) = observed(bundle, READING, "dementia")
    assert (dementia["status"], dementia["valueCodeableConcept"]["text"]) == ("final", "someone else")
    assert all_of(bundle, "Condition") == []


def test_a_note_that_was_not_read_has_a_reason_in_place_of_a_value(browser, patient, unread_notes):
    observations = all_of(bundle_of(browser, patient), "Observation")
    reasons = [each["dataAbsentReason"]["coding"][0]["code"] for each in observations]
    assert reasons == ["not-performed", "error", "temp-unknown"]
    assert not any(name.startswith("value") for each in observations for name in each)


def test_only_a_denial_is_zero(browser, patient):
    write_note(patient, "Denies suicidal ideation.")
    write_note(patient, "Parking permit renewed.")
    denied, silent = observed(bundle_of(browser, patient), READING, "suicidality_documented")
    assert (denied["valueInteger"], silent.get("valueInteger")) == (0, None)


def test_what_was_entered_in_error_is_left_out_with_no_loose_reference(browser, clinician, patient, note):
    set_in_error(actor=clinician, record=note.visit, seen_version=1, reason="Wrong patient")
    bundle = bundle_of(browser, patient)
    assert all_of(bundle, "Encounter") == observed(bundle, RATING, "gaf") == []
    set_in_error(actor=clinician, record=note, seen_version=1, reason="Wrong patient")
    assert len(bundle_of(browser, patient)["entry"]) == 1
    set_in_error(actor=clinician, record=patient, seen_version=1, reason="Duplicate")
    assert browser.get(reverse("export_fhir", args=[patient.pk])).status_code == 404


def test_a_bundle_can_be_imported_and_a_stated_gaf_does_not_become_a_rating(browser, patient, note, tmp_path):
    Visit.objects.update(gaf=None)
    patient.medications.create(name="Lithium", start=days_ago(30), end=days_ago(2))
    (file := tmp_path / "bundle.json").write_text(json.dumps(bundle_of(browser, patient)))
    Patient.objects.update(number="Moved away")
    call_command("import_records", file, team="Elsewhere")
    arrived = Patient.objects.get(number=patient.number)
    assert (arrived.given_name, arrived.birth_date) == (patient.given_name, patient.birth_date)
    assert list(arrived.visits.values_list("start", "gaf", "cgi_s")) == [(days_ago(3), None, 4)]
    assert arrived.notes.get().current_revision().text == TEXT
    assert arrived.medications.get().end == days_ago(2)


def test_ids_are_the_same_in_each_export(browser, patient, note):
    assert bundle_of(browser, patient)["entry"] == bundle_of(browser, patient)["entry"]


def test_a_bare_demo_patient_validates_and_is_marked_as_test_data():
    team = make_team("Demo", synthetic=True)
    patient = make_patient(team)
    Patient.objects.update(family_name="", birth_date=None)
    (exported,) = all_of(bundle_of(signed_in(team.duty_clinician), patient), "Patient")
    assert "name" not in exported
    assert exported["meta"]["security"][0]["code"] == "HTEST"
