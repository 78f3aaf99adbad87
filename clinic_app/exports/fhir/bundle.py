"""The bundle: each function of RESOURCES gives some of a patient's resources, as plain dictionaries.

They refer to each other as "Encounter/12", which is replaced here by the UUID of that entry.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from itertools import islice
from typing import Any

from django.utils import timezone

from clinic_app.exports.fhir import observations, questionnaire, record, risk
from clinic_app.exports.fhir.elements import HL7, Json, coding, uuid_of
from clinic_app.records.models import Patient

CONTENT_TYPE = "application/fhir+json"
ENTRIES_A_PIECE = 200
RESOURCES: list[Callable[[Patient], Iterable[Json]]] = [
    record.patients,
    record.opt_outs,
    record.encounters,
    record.conditions,
    record.medications,
    record.referrals,
    record.interventions,
    record.documents,
    observations.ratings,
    observations.readings,
    risk.assessments,
    questionnaire.questionnaires,
]
TEST_DATA = coding(f"{HL7}/v3-ActReason", "HTEST", "test health data")
# Pasted text can hold control characters, of which FHIR allows only tabs and line ends.
CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


def bundle_of(patient: Patient) -> Iterator[bytes]:
    meta = {"security": [TEST_DATA]} if patient.synthetic else None
    head = {"resourceType": "Bundle", "meta": meta, "type": "collection", "timestamp": timezone.now()}
    opening = written(head).removesuffix("}") + ', "entry": [\n'
    entries = (written(entry(each, meta)) for resources_of in RESOURCES for each in resources_of(patient))
    while piece := list(islice(entries, ENTRIES_A_PIECE)):
        yield (opening + ",\n".join(piece)).encode()
        opening = ",\n"
    yield b"\n]}\n"


def entry(resource: Json, meta: Json | None) -> Json:
    uuid = uuid_of(f"{resource['resourceType']}/{resource['id']}")
    return {"fullUrl": f"urn:uuid:{uuid}", "resource": {**resource, "id": uuid, "meta": meta}}


def written(element: Json) -> str:
    return json.dumps(finished(element), ensure_ascii=False)


def finished(element: Any, name: str = "") -> Any:
    """The element with its references resolved, and without the empty parts that FHIR forbids."""
    match element:
        case str() if name == "reference":
            return f"urn:uuid:{uuid_of(element)}"
        case str():
            return CONTROLS.sub(" ", element).strip() or None
        case dict():
            return {
                key: part for key, each in element.items() if (part := finished(each, key)) is not None
            } or None
        case list():
            return [part for each in element if (part := finished(each)) is not None] or None
        case date():
            return element.isoformat()
    return element
