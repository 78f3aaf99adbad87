"""FHIR and OMOP."""

import base64
import gzip
import json
from datetime import date

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from clinic_app.records.models import Diagnosis, Medication, Note, Visit
from tests.import_results import counts, patient_numbered, problems, texts

BY_NUMBER = {"reference": "Patient?identifier=urn:mrn|0042"}
PATIENT = {
    "resourceType": "Patient",
    "id": "p1",
    "identifier": [
        {"type": {"coding": [{"code": "SS"}]}, "value": "999-00-0000"},
        {"system": "urn:mrn", "value": "0042"},
    ],
    "name": [{"use": "maiden", "family": "Berg"}, {"use": "official", "family": "Lund", "given": ["Ann"]}],
    "gender": "female",
    "birthDate": "1970-05",
}


def resource(kind, key, subject="Patient/p1", **elements):
    reference = subject if isinstance(subject, dict) else {"reference": subject}
    return {"resourceType": kind, "id": key, "subject": reference, **elements}


def attached(text, content_type="text/plain", encoding="utf-8"):
    return [
        {
            "attachment": {
                "contentType": content_type,
                "data": base64.b64encode(text.encode(encoding)).decode(),
            }
        }
    ]


def document(key, subject="Patient/p1", **elements):
    return resource(
        "DocumentReference",
        key,
        subject,
        **{"date": "2024-01-06T10:00:00Z", "content": attached(str(key))} | elements,
    )


def rating(key, name, value, **elements):
    return resource("Observation", key, code={"text": name}, valueInteger=value, **elements)


def lines(*resources):
    return "".join(json.dumps(each) + "\n" for each in resources)


def bundle(*entries):
    return json.dumps({"resourceType": "Bundle", "entry": entries})


STAY = {"reference": "Encounter/e1"}
RESOURCES = [
    document("Relative.", "https://example.org/fhir/Patient/p1/_history/2", context={"encounter": [STAY]}),
    document(
        "d2",
        BY_NUMBER,
        content=attached("<p>Café.</p>", "text/html"),
        author=[{"reference": "Practitioner/x"}],
    ),
    document("d3", content=[{"attachment": {"url": "Binary/b1"}}]),
    document("d4", content=[{"attachment": {"url": "https://example.org/scan.pdf"}}]),
    {
        "resourceType": "Binary",
        "id": "b1",
        **attached("Zoë.", "text/plain; charset=utf-16", "utf-16")[0]["attachment"],
    },
    {"resourceType": "Practitioner", "id": "x", "name": [{"prefix": ["Dr"], "family": "Reyes"}]},
    resource(
        "Condition",
        "c1",
        encounter=STAY,
        code={"coding": [{"system": "http://snomed.info/sct", "code": "58214004"}]},
    ),
    resource(
        "MedicationRequest", "m1", authoredOn="2024-01-06", medicationReference={"reference": "Medication/k"}
    ),
    {"resourceType": "Medication", "id": "k", "code": {"text": "Clozapine"}},
    rating("o1", "Global Assessment of Functioning", 35, encounter=STAY),
    rating("o2", "CGI-S", 5, effectiveDateTime="2024-01-05"),
    rating("o3", "GAF", 60, effectiveDateTime="2024-03-01"),
    rating("o4", "Estimated GAF", 10, encounter=STAY),
    resource(
        "Encounter", "e1", status="finished", period={"start": "2024-01-05"}, **{"class": {"code": "IMP"}}
    ),
    PATIENT,
]


def test_bulk_files_load_in_any_order_with_every_kind_of_reference(load):
    files = {"all.ndjson.gz": gzip.compress(lines(*RESOURCES).encode())}
    report = load(files, "--dry-run")
    assert report == load(files)
    assert (report["rejected"], report["ratings"], report["notes"]) == (0, counts(3), counts(4))
    assert report["unused"] == {"FHIR Observation resources other than GAF and CGI-S": 1}
    patient = patient_numbered("0042")
    assert (str(patient), patient.birth_date) == ("LUND, Ann", date(1970, 5, 1))
    assert list(Visit.objects.order_by("start").values_list("kind", "gaf", "cgi_s")) == [
        ("inpatient", 35, 5),
        ("outpatient", 60, None),
    ]
    assert texts()[:3] == ["Relative.", "Café.", "Zoë."]
    notes = Note.objects.order_by("pk").values_list("visit__kind", "author", "has_no_text")
    assert list(notes) == [
        ("inpatient", "", False),
        (None, "Dr Reyes", False),
        (None, "", False),
        (None, "", True),
    ]
    assert Diagnosis.objects.values_list("system", "code", "date").get() == (
        "snomed",
        "58214004",
        date(2024, 1, 5),
    )
    assert Medication.objects.get().name == "Clozapine"
    assert load(files)["ratings"] == counts(unchanged=3)


def test_a_transaction_with_no_ids_loads_once_though_its_uuids_change(load):
    def transaction(uuid):
        note = document(None, f"urn:uuid:{uuid}", content=attached("Well."), identifier=[{"value": "n1"}])
        return {
            "a.json": bundle(
                {"resource": note}, {"fullUrl": f"urn:uuid:{uuid}", "resource": PATIENT | {"id": None}}
            )
        }

    assert load(transaction("1"))["notes"] == counts(1)
    assert load(transaction("2"))["notes"] == counts(unchanged=1)


def test_a_later_file_refers_to_an_earlier_ones_patient_and_retracts(load):
    load({"a.ndjson": lines(*RESOURCES)})
    entries = [
        {"resource": document("Later.", BY_NUMBER)},
        {"resource": document("Relative.", docStatus="entered-in-error")},
        {"resource": rating("o1", "GAF", 35, encounter=STAY, status="entered-in-error")},
        {"request": {"method": "DELETE", "url": "DocumentReference/d2"}},
    ]
    assert load({"b.json": bundle(*entries)})["notes"] == counts(created=1, updated=2)
    assert {"Later.", "Relative.", "Café."} & set(texts()) == {"Later."}
    assert Visit.objects.values_list("gaf", "in_error").get(kind="inpatient") == (None, False)


def test_an_identifier_that_two_patients_share_finds_neither(load):
    twin = PATIENT | {"id": "p2", "identifier": [{"value": "0043"}, *PATIENT["identifier"]]}
    report = load({"a.ndjson": lines(PATIENT, twin, document("Whose?", BY_NUMBER)) + "{cut"})
    assert (report["patients"], texts()) == (counts(2), [])
    assert [each[:26] for each in problems()] == ["a.ndjson, line 3: No patie", "a.ndjson, line 4: The line"]


def test_a_death_with_no_date_still_takes_the_patient_off_the_caseload(load):
    load({"a.ndjson": lines(PATIENT | {"deceasedBoolean": True})})
    assert patient_numbered("0042").periods.get().ending == "death"
    load({"a.ndjson": lines(PATIENT | {"deceasedBoolean": False})})
    assert (patient_numbered("0042").death_date, patient_numbered("0042").periods.get().end) == (None, None)


def damaged(value, draw):
    if isinstance(value, dict) and value and draw(st.integers(0, 5)):
        name = draw(st.sampled_from(sorted(value)))
        return value | {name: damaged(value[name], draw)}
    if isinstance(value, list) and draw(st.integers(0, 5)):
        return [damaged(value[0], draw), *value[1:]]
    return draw(st.sampled_from([None, 7, 1e999, True, "", "\0\ud800", "x" * 300, [], [[1]], {}, {"a": 1}]))


@settings(derandomize=True, max_examples=15, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.data())
def test_a_damaged_resource_never_stops_the_good_ones(load, data):
    good = PATIENT | {"id": "good", "identifier": []}
    report = load({"a.ndjson": lines(*(damaged(each, data.draw) for each in RESOURCES), good)}, "--dry-run")
    assert report["patients"]["created"] >= 1


def test_omop_tables_load_and_the_others_are_counted(load):
    report = load(
        {
            "person": """
                person_id,gender_concept_id,year_of_birth,month_of_birth,day_of_birth
                1,8532,1970,5,17
                2,0,1980,,
            """,
            "DEATH": "PERSON_ID,DEATH_DATE,DEATH_TYPE_CONCEPT_ID\n2,2024-06-01,0\n3,2024-06-01,0\n",
            "visit_occurrence": """
                visit_occurrence_id,person_id,visit_concept_id,visit_start_date
                10,1,9201,2024-01-05
            """,
            "condition_occurrence": """
                condition_occurrence_id,person_id,condition_concept_id,condition_start_date,condition_source_value
                20,1,1111,2024-01-05,F20.0
                21,1,2222,2024-01-05,a local term
            """,
            "note": """
                note_id,person_id,note_date,note_type_concept_id,note_text,provider_id,visit_occurrence_id
                30,1,2024-01-06,0,Well.,5,10.0
            """,
            "provider": "provider_id,provider_name,specialty_concept_id\n5,Dr Reyes,0\n",
            "measurement": "measurement_id,person_id,measurement_concept_id\n1,1,3\n",
        }
    )
    assert (report["patients"], report["rejected"], report["unused"]) == (
        counts(2),
        1,
        {"Rows of measurement.csv": 1},
    )
    assert (patient_numbered("1").sex, patient_numbered("1").birth_date) == ("female", date(1970, 5, 17))
    assert (patient_numbered("2").sex, patient_numbered("2").death_date) == ("", date(2024, 6, 1))
    assert set(Diagnosis.objects.values_list("system", "code")) == {("icd10", "F20.0"), ("OMOP", "2222")}
    assert Note.objects.values_list("author", "visit__kind").get() == ("Dr Reyes", "inpatient")
