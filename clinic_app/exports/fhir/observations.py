"""Clinicians' ratings and, under other code systems, what was read or estimated from the notes."""

from collections.abc import Iterator
from typing import Any

from clinic_app.analysis.concepts import ASSERTION_WORDS, GAF, LABELS
from clinic_app.analysis.models import Finding
from clinic_app.analysis.selectors import Progress, upheld_findings
from clinic_app.exports.fhir.elements import (
    ESTIMATE,
    HL7,
    RATING,
    READING,
    Json,
    concept,
    local,
    reference,
    resource,
)
from clinic_app.exports.fhir.record import encounter_of
from clinic_app.exports.outcomes import SOURCES, Outcome, outcomes_of
from clinic_app.records.models import Patient
from ml_engine.codebook import SYNDROMES, Assertion
from ml_engine.codebook.suicidality import Status

SCALES = {"gaf": "GAF, rated by a clinician", "cgi_s": "CGI-S, rated by a clinician"}
UNITS = "http://unitsofmeasure.org"
METHODS = {
    "model": "Read from the note by software; not checked by a clinician",
    "confirmed": "Read from the note by software; confirmed by a clinician",
    "added": "Marked in the note by a clinician",
}
ABSENT = {
    Progress.WAITING: ("temp-unknown", "The note is waiting to be read"),
    Progress.FAILED: ("error", "Reading the note failed"),
    Progress.UNREADABLE: ("not-performed", "The note was not read: it is a scan, or not in English"),
    Status.NOT_ASSESSED: ("not-performed", "The note says that suicidality was not assessed"),
    Status.NOT_DOCUMENTED: ("unknown", "The note does not document suicidality"),
}


def ratings(patient: Patient) -> Iterator[Json]:
    for visit in patient.visits.filter(in_error=False).order_by("start", "pk"):
        for scale, words in SCALES.items():
            if (value := getattr(visit, scale)) is not None:
                yield resource(
                    "Observation",
                    f"visit-{visit.pk}-{scale}",
                    patient.pk,
                    status="final",
                    category=[concept(f"{HL7}/observation-category", "survey")],
                    code=concept(RATING, scale, words),
                    encounter=reference("Encounter", visit.pk),
                    effectiveDateTime=visit.start,
                    valueInteger=value,
                )


def readings(patient: Patient) -> Iterator[Json]:
    notes = patient.notes.filter(in_error=False).select_related("visit")
    outcomes = outcomes_of(notes, upheld_findings().select_related("correction").order_by("pk"))
    for version in sorted({each.model_version for each in outcomes if each.model_version}):
        name = {"name": "MindChart note reader", "type": "manufacturer-name"}
        yield {"resourceType": "Device", "id": version, "deviceName": [name], "version": [{"value": version}]}
    for outcome in outcomes:
        by_concept = outcome.by_concept()
        yield suicidality(outcome, by_concept)
        for code, finding in by_concept.items():
            yield reading(outcome, finding, code, **stated_by(finding))
        if (probability := outcome.severe_probability) is not None:
            yield estimate(outcome, probability)


def estimate(outcome: Outcome, probability: float) -> Json:
    words = "Estimated chance of severe impairment in functioning (not a clinician's rating)"
    percent = {"value": round(100 * probability, 2), "unit": "%", "system": UNITS, "code": "%"}
    return reading(outcome, None, "severe_impairment", words, valueQuantity=percent) | {
        "code": concept(ESTIMATE, "severe_impairment", words),
        "method": concept(local("method"), "estimate", "Estimated from the note by software"),
    }


def stated_by(finding: Finding) -> dict[str, Any]:
    label = LABELS[finding.code]
    if finding.code == GAF:
        return {"words": "GAF stated in the note", "valueInteger": finding.value}
    if finding.code in SYNDROMES:
        said = concept(local("assertion"), finding.assertion, ASSERTION_WORDS[Assertion(finding.assertion)])
        return {"words": f"{label}, as mentioned in the note", "valueCodeableConcept": said}
    return {"words": label, "valueBoolean": True}


def suicidality(outcome: Outcome, by_concept: dict[str, Finding]) -> Json:
    found = outcome.suicidality
    value: Json
    if found and outcome.suicidality_level is not None:
        value = {"valueInteger": found.level, "interpretation": [{"text": LABELS[found.code or ""]}]}
    else:
        code, words = ABSENT[found.status if found else outcome.progress]
        value = {"dataAbsentReason": concept(f"{HL7}/data-absent-reason", code) | {"text": words}}
    evidence = by_concept.get(found.code or "") if found else None
    words = "Suicidality documented in this note (0 denied to 4 attempt; not a prediction)"
    return reading(outcome, evidence, "suicidality_documented", words, **value)


def reading(outcome: Outcome, evidence: Finding | None, code: str, words: str, **value: Any) -> Json:
    note, correction = outcome.note, evidence and evidence.correction
    source = SOURCES[correction.verdict if correction else None]
    is_read = outcome.progress == Progress.READ
    return resource(
        "Observation",
        f"note-{note.pk}-{code}",
        note.patient_id,
        status="final" if correction else "preliminary" if is_read else "registered",
        code=concept(READING, code, words),
        encounter=encounter_of(note),
        effectiveDateTime=note.date,
        method=concept(local("method"), source, METHODS[source]) if is_read else None,
        device=reference("Device", outcome.model_version),
        derivedFrom=[reference("DocumentReference", note.pk)],
        note=[{"text": evidence and evidence.quote}],
        **value,
    )
