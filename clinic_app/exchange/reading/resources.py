"""What we take from each kind of FHIR resource, as the cells of a plain table."""

import re
from datetime import datetime, timedelta
from itertools import groupby
from typing import Any

from clinic_app.core.errors import Refusal
from clinic_app.exchange.reading.cells import CHOICES, code_system, squeezed
from clinic_app.exchange.reading.elements import (
    Element,
    at,
    attachment_text,
    key_in,
    reference_to,
    words_of,
)
from clinic_app.exchange.rows import NO_TEXT
from clinic_app.exchange.schema import data_file

FHIR = data_file("fhir.toml")
Cells = dict[str, Any]


def name_in(resource: Element) -> Element:
    names = resource.get("name") or [{}]
    return min(names, key=lambda name: {"official": 0, "old": 2, "maiden": 2}.get(name.get("use"), 1))


def patient(resource: Element) -> Cells:
    name, extensions = name_in(resource), resource.get("extension") or []
    typed = [
        (at(each, "type", "coding", "code"), each.get("value")) for each in resource.get("identifier") or []
    ]
    numbers = [value for kind, value in typed if kind == "MR"]
    numbers += [value for kind, value in typed if kind not in FHIR["private_identifiers"]]
    origins = [e for ending in FHIR["ethnicity_extensions"] for e in extensions if e["url"].endswith(ending)]
    origin: Element = next(iter(origins), {})
    return {
        "number": next((number for number in numbers if number and len(number) <= 64), None),
        "family_name": name.get("family") or name.get("text"),
        "given_name": " ".join(filter(None, name.get("given") or [])) or None,
        "birth_date": resource.get("birthDate"),
        "sex": resource.get("gender"),
        "ethnicity": at(origin, "extension", "valueCoding", "display")
        or words_of(origin.get("valueCodeableConcept"))
        or None,
        "death_date": "" if resource.get("deceasedBoolean") is False else resource.get("deceasedDateTime"),
        "deceased": resource.get("deceasedBoolean"),
    }


def encounter(resource: Element) -> Cells:
    start, end = at(resource, "period", "start"), at(resource, "period", "end")
    kind = CHOICES["visit_kind"].get(squeezed(at(resource, "class", "code") or ""), "outpatient")
    # Some hospitals class a stay by how it began; an admission source and a day in a bed give it away.
    if (
        at(resource, "hospitalization", "admitSource")
        and not resource.get("partOf")
        and lasts_a_day(start, end)
    ):
        kind = "inpatient"
    return {
        "start": start or ("" if resource.get("status") != "entered-in-error" else None),
        "end": end,
        "kind": kind,
        "service": words_of(resource.get("serviceType")) or words_of(at(resource, "type")) or None,
        "attended": FHIR["attended"].get(resource.get("status"), ""),
        "status": resource.get("status"),
    }


def lasts_a_day(start: str | None, end: str | None) -> bool:
    try:
        return datetime.fromisoformat(end or "") - datetime.fromisoformat(start or "") >= timedelta(days=1)
    except (ValueError, TypeError):
        return False


def condition(resource: Element) -> Cells:
    codings = [each for each in (resource.get("code") or {}).get("coding") or [] if each.get("code")]
    preference = {"icd10": 0, "icd9": 1, "snomed": 2}
    coding: Element = min(
        codings, key=lambda each: preference.get(code_system(each.get("system") or ""), 3), default={}
    )
    words = words_of(resource.get("code"))
    onset = resource.get("onsetDateTime") or at(resource, "onsetPeriod", "start")
    return {
        "date": onset or resource.get("recordedDate"),
        "system": coding.get("system") or ("" if coding else "uncoded"),
        "code": coding.get("code") or words[:40],
        "description": re.sub(r" \((disorder|finding|situation)\)$", "", words)
        if words != coding.get("code")
        else "",
        "visit_id": key_in("Encounter", resource.get("encounter")) or None,
        "recorded_at": resource.get("recordedDate"),
        "status": at(resource, "verificationStatus", "coding", "code"),
    }


def document(resource: Element) -> Cells:
    attachments = [each.get("attachment") or {} for each in resource.get("content") or []]
    # Contents in different formats are one document, so the plainest is enough. In one format they are pages.
    attachments.sort(key=lambda each: not (each.get("contentType") or "").startswith("text/plain"))
    formats = groupby(
        (each for each in attachments if each.get("data")), lambda each: each.get("contentType")
    )
    pages = (list(dict.fromkeys(map(attachment_text, group))) for _, group in formats)
    text = next(("\n\n".join(texts) for texts in pages if texts != [NO_TEXT]), NO_TEXT)
    url = next((each["url"] for each in attachments if each.get("url")), "") if text == NO_TEXT else ""
    statuses = (resource.get("status"), resource.get("docStatus"))
    written = resource.get("date") or next(filter(None, (each.get("creation") for each in attachments)), None)
    author = at(resource, "author")
    return {
        "date": written or at(resource, "context", "period", "start"),
        "text": text,
        "author": at(author, "display"),
        "visit_id": key_in("Encounter", at(resource, "context", "encounter")) or None,
        "recorded_at": resource.get("date"),
        "status": "entered-in-error" if "entered-in-error" in statuses else statuses[0],
        "lookups": {
            "text": reference_to("Binary", {"reference": url}),
            "author": "" if at(author, "display") else reference_to("Practitioner", author),
        },
    }


def observation(resource: Element) -> Cells | None:
    concept = resource.get("code") or {}
    words = [each.get(part) for each in concept.get("coding") or [] for part in ("code", "display")]
    label = " ".join(filter(None, [concept.get("text"), *words])).lower()
    scale = next((name for name, pattern in FHIR["ratings"].items() if re.search(pattern, label)), None)
    # An estimate, such as those that MindChart exports, must never come back as a clinician's rating.
    if scale is None or re.search("estimat|predict|probab|stated", label):
        return None
    answer = at(resource, "valueCodeableConcept", "coding", "code")
    values = [
        resource.get("valueInteger"),
        at(resource, "valueQuantity", "value"),
        resource.get("valueString"),
        answer,
    ]
    return {
        scale: next((value for value in values if value is not None), ""),
        "date": resource.get("effectiveDateTime")
        or at(resource, "effectivePeriod", "start")
        or resource.get("issued"),
        "visit_id": key_in("Encounter", resource.get("encounter")) or None,
        "status": "deleted" if resource.get("status") == "cancelled" else resource.get("status"),
    }


def medication_request(resource: Element) -> Cells:
    drug = resource.get("medicationReference")
    contained = {f"#{each.get('id')}": each for each in resource.get("contained") or []}
    inside = contained.get(at(drug, "reference"))
    name = words_of(resource.get("medicationCodeableConcept")) or (
        drug_name(inside) if inside else at(drug, "display")
    )
    period = at(resource, "dispenseRequest", "validityPeriod")
    start, end = at(period, "start") or resource.get("authoredOn") or "", at(period, "end")
    return {
        "medication": name or "Medication not named in the export",
        "start": start,
        # An order that was stopped before it was due to begin has these the wrong way round.
        "end": max(start, end) if end else None,
        "recorded_at": resource.get("authoredOn"),
        "status": resource.get("status"),
        "lookups": {"name": "" if name else reference_to("Medication", drug)},
    }


def drug_name(resource: Element) -> str:
    concept = resource.get("code")
    named = (
        e.get("value") for e in resource.get("identifier") or [] if (e.get("system") or "").endswith("name")
    )
    return (at(concept, "text") or at(concept, "coding", "display") or next(named, "") or words_of(concept))[
        :300
    ]


def practitioner_name(resource: Element) -> str:
    name = name_in(resource)
    parts = [*(name.get("prefix") or []), *(name.get("given") or []), name.get("family")]
    return (name.get("text") or " ".join(filter(None, parts)))[:150]


def binary_text(resource: Element) -> str:
    if not resource.get("data"):
        raise Refusal("The Binary has no data.")
    return attachment_text(resource)


READERS = {
    "Patient": patient,
    "Encounter": encounter,
    "Condition": condition,
    "DocumentReference": document,
    "Observation": observation,
    "MedicationRequest": medication_request,
}
NAMERS = {"Medication": drug_name, "Practitioner": practitioner_name, "Binary": binary_text}
