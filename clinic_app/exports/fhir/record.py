"""What clinicians recorded. Nothing that a model found is a Condition."""

from base64 import b64encode
from collections.abc import Iterator
from datetime import date

from django.utils import timezone

from clinic_app.analysis.reading import current_revisions
from clinic_app.exports.fhir.elements import HL7, Json, coding, concept, local, reference, resource, uuid_of
from clinic_app.records import icd
from clinic_app.records.models import Diagnosis, Note, Patient, Visit

CLASSES = {
    Visit.Kind.OUTPATIENT: "AMB",
    Visit.Kind.INPATIENT: "IMP",
    Visit.Kind.EMERGENCY: "EMER",
    Visit.Kind.PHONE: "VR",
    Visit.Kind.HOME: "HH",
}
CODE_SYSTEMS = {
    Diagnosis.System.ICD10.value: "http://hl7.org/fhir/sid/icd-10",
    Diagnosis.System.ICD9.value: "http://hl7.org/fhir/sid/icd-9-cm",
    Diagnosis.System.SNOMED.value: "http://snomed.info/sct",
}


def encounter_of(entry: Diagnosis | Note) -> Json | None:
    """A visit that was entered in error is not in the bundle."""
    return reference("Encounter", entry.visit_id) if entry.visit and not entry.visit.in_error else None


def patients(patient: Patient) -> Iterator[Json]:
    # A system of this site's own, or a receiver would merge two sites' patients who share a number.
    system = f"urn:uuid:{uuid_of(f'record numbers, synthetic: {patient.synthetic}')}"
    number = {"type": concept(f"{HL7}/v2-0203", "MR"), "system": system}
    yield {
        "resourceType": "Patient",
        "id": patient.pk,
        "identifier": [number | {"value": patient.number}],
        "name": [{"family": patient.family_name, "given": [patient.given_name]}],
        "gender": patient.sex,
        "birthDate": patient.birth_date,
        "deceasedDateTime": patient.death_date,
    }


def opt_outs(patient: Patient) -> Iterator[Json]:
    if patient.research_opt_out:
        yield {
            "resourceType": "Consent",
            "id": patient.pk,
            "status": "active",
            "scope": concept(f"{HL7}/consentscope", "research"),
            "category": [concept(f"{HL7}/consentcategorycodes", "research")],
            "patient": reference("Patient", patient.pk),
            "policyRule": concept(f"{HL7}/v3-ActCode", "OPTOUT"),
            "provision": {"type": "deny"},
        }


def encounters(patient: Patient) -> Iterator[Json]:
    for visit in patient.visits.filter(in_error=False).order_by("start", "pk"):
        setting = CLASSES.get(Visit.Kind(visit.kind))
        yield resource(
            "Encounter",
            visit.pk,
            patient.pk,
            status=status_of(visit),
            type=[concept(local("visit-kind"), visit.kind, visit.get_kind_display())],
            serviceType={"text": visit.service},
            period={"start": visit.start, "end": visit.end},
        ) | {
            "class": coding(f"{HL7}/v3-ActCode", setting)
            if setting
            else coding(f"{HL7}/v3-NullFlavor", "UNK")
        }


def status_of(visit: Visit) -> str:
    if visit.attended is False:
        return "cancelled"
    if visit.is_ongoing:
        return "in-progress"
    return "finished" if visit.attended or visit.end else "unknown"


def conditions(patient: Patient) -> Iterator[Json]:
    for each in patient.diagnoses.filter(in_error=False).select_related("visit").order_by("date", "pk"):
        # Our names are not the code systems' own, so they go in the text and not in a display.
        words = each.description or icd.name_of(each.system, each.code) or each.code
        code = coding(CODE_SYSTEMS.get(each.system, local("other-diagnosis-code")), each.code)
        yield resource(
            "Condition",
            each.pk,
            patient.pk,
            category=[
                concept(f"{HL7}/condition-category", "encounter-diagnosis"),
                concept(local("diagnosis-rank"), each.rank) if each.rank else None,
            ],
            code={"coding": [code], "text": words},
            encounter=encounter_of(each),
            recordedDate=each.date,
        )


def medications(patient: Patient) -> Iterator[Json]:
    for each in patient.medications.filter(in_error=False).order_by("start", "pk"):
        period = {"start": each.start, "end": each.end}
        yield resource(
            "MedicationRequest",
            each.pk,
            patient.pk,
            status=course_status(each.end),
            intent="order",
            reportedBoolean=True,
            medicationCodeableConcept={"text": each.name},
            authoredOn=each.start,
            # Receivers look for the dates in one place or the other.
            dosageInstruction=[{"timing": {"repeat": {"boundsPeriod": period}}}],
            dispenseRequest={"validityPeriod": period},
        )


def referrals(patient: Patient) -> Iterator[Json]:
    for each in patient.referrals.filter(in_error=False).order_by("date", "pk"):
        yield resource(
            "ServiceRequest",
            each.pk,
            patient.pk,
            status=course_status(each.end),
            intent="order",
            code={"text": "Referral"},
            occurrencePeriod={"start": each.date, "end": each.end},
            requester={"display": each.referrer},
            performer=[{"display": each.service}],
        )


def course_status(end: date | None) -> str:
    """A source that gives no end may just not record it, so nothing is called active."""
    return "completed" if end and end < timezone.localdate() else "unknown"


def interventions(patient: Patient) -> Iterator[Json]:
    for each in patient.interventions.filter(in_error=False).order_by("date", "pk"):
        yield resource(
            "Procedure",
            each.pk,
            patient.pk,
            status="completed",
            code={"text": each.name},
            performedDateTime=each.date,
        )


def documents(patient: Patient) -> Iterator[Json]:
    revisions = current_revisions().filter(note__patient=patient, note__in_error=False)
    for revision in revisions.select_related("note__visit").order_by("note__date", "note"):
        note = revision.note
        attachment = {"title": str(note), "creation": note.date}
        # The stored text of a scan only says that there is none.
        if not (note.has_no_text and revision.number == 1):
            data = b64encode(revision.text.encode()).decode()
            attachment |= {"contentType": "text/plain; charset=utf-8", "data": data}
        yield resource(
            "DocumentReference",
            note.pk,
            patient.pk,
            status="current",
            type={"text": "Clinical note"},
            author=[{"display": note.author}],
            content=[{"attachment": attachment}],
            context={"encounter": [encounter_of(note)], "period": {"start": note.date}},
        )
