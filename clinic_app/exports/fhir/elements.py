"""The parts that resources share. A value of None is dropped when the bundle is written."""

from functools import lru_cache
from typing import Any
from uuid import UUID

from django.utils.crypto import salted_hmac

Json = dict[str, Any]

HL7 = "http://terminology.hl7.org/CodeSystem"
# Local code systems. Three are kept apart so that no receiver can take one kind of score for another.
RATING = "urn:mindchart:clinician-rating"
READING = "urn:mindchart:note-reading"
ESTIMATE = "urn:mindchart:estimate"


@lru_cache(maxsize=1024)
def uuid_of(target: str) -> str:
    """The same in every export from one site, and different at another."""
    return str(UUID(bytes=salted_hmac("mindchart.fhir", target, algorithm="sha256").digest()[:16], version=4))


def local(name: str) -> str:
    return f"urn:mindchart:{name}"


def coding(system: str, code: str, display: str | None = None) -> Json:
    return {"system": system, "code": code, "display": display}


def concept(system: str, code: str, display: str | None = None) -> Json:
    return {"coding": [coding(system, code, display)], "text": display}


def reference(resource_type: str, key: object) -> Json | None:
    return None if key is None else {"reference": f"{resource_type}/{key}"}


def resource(resource_type: str, key: object, patient_id: int, **elements: Any) -> Json:
    """`key` tells it from the others of its type, and is what `reference` takes."""
    return {"resourceType": resource_type, "id": key, "subject": reference("Patient", patient_id), **elements}
