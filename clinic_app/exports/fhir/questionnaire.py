"""The psychosis questionnaire, with the answers, the ratings and the estimate kept apart."""

from collections.abc import Iterator

from clinic_app.exports.fhir.elements import ESTIMATE, HL7, Json, coding, concept, local, reference, resource
from clinic_app.records.models import Patient
from clinic_app.screening.models import Questionnaire
from clinic_app.screening.results import Entry, Outcome, Result
from clinic_app.screening.selectors import with_editions


def questionnaires(patient: Patient) -> Iterator[Json]:
    for each in with_editions(patient.questionnaires.filter(in_error=False).order_by("pk")):
        result = Result(each)
        responses = [
            response(result, by_patient=by_patient)
            for by_patient, answers in ((True, each.reported), (False, each.ratings))
            if answers
        ]
        yield from responses
        for stage, outcome in (("stage1", result.stage1), ("stage2", result.stage2)):
            if outcome:
                yield estimate(each, stage, outcome, responses[-1])
        if each.raised_alert:
            yield disclosure(each, responses)


def response(result: Result, *, by_patient: bool) -> Json:
    each = result.questionnaire
    completed = each.reported_at if by_patient else each.finished_at
    is_stopped = by_patient and not each.link_works
    entries = [e for e in result.entries if (e.put_to_patient if by_patient else e.put_to_clinician)]
    return resource(
        "QuestionnaireResponse",
        f"{each.pk}-{'reported' if by_patient else 'rated'}",
        each.patient_id,
        questionnaire=local(f"item-bank:{each.bank.digest}"),
        status="completed" if completed else "stopped" if is_stopped else "in-progress",
        authored=completed or each.started_at,
        author=None if by_patient else {"display": (each.rated_by or each.started_by).name},
        source=reference("Patient", each.patient_id) if by_patient else None,
        item=[item(entry, by_patient=by_patient) for entry in entries],
    )


def item(entry: Entry, *, by_patient: bool) -> Json:
    """A skipped item has no answer."""
    level, system = entry.reported if by_patient else entry.rated, local(f"item:{entry.item.id}")
    value = level and coding(system, str(level.value), level.answer if by_patient else level.name)
    text = entry.item.question if by_patient else entry.item.label
    return {"linkId": entry.item.id, "text": text, "answer": [{"valueCoding": value}]}


def estimate(questionnaire: Questionnaire, stage: str, outcome: Outcome, source: Json) -> Json:
    finding = outcome.finding
    value: Json
    if outcome.figures:
        bounds = {"low": {"value": finding.low}, "high": {"value": finding.high}}
        spread = {"code": concept(ESTIMATE, "range_95", "95% range over refits"), "valueRange": bounds}
        value = {"valueQuantity": {"value": finding.probability}, "component": [spread]}
    else:
        value = {
            "dataAbsentReason": concept(local("questionnaire-verdict"), finding.verdict, outcome.headline)
        }
    words = outcome.headline if outcome.figures else f"Psychosis questionnaire, stage {stage[-1]}"
    return resource(
        "Observation",
        f"questionnaire-{questionnaire.pk}-{stage}",
        questionnaire.patient_id,
        status="final" if questionnaire.finished_at else "preliminary",
        category=[concept(f"{HL7}/observation-category", "survey")],
        code=concept(ESTIMATE, f"psychosis_{stage}", f"{words} (software estimate, not a diagnosis)"),
        effectiveDateTime=questionnaire.finished_at or questionnaire.reported_at,
        method={"text": questionnaire.forms and f"MindChart forms {questionnaire.forms.name}"},
        derivedFrom=[reference("QuestionnaireResponse", source["id"])],
        note=[{"text": outcome.explanation}],
        **value,
    )


def disclosure(questionnaire: Questionnaire, responses: list[Json]) -> Json:
    """A response holds only the last answer to an item, and a disclosure stands even if it was changed."""
    return resource(
        "Observation",
        f"questionnaire-{questionnaire.pk}-disclosure",
        questionnaire.patient_id,
        status="final",
        code=concept(
            local("questionnaire"), "suicidal_thoughts", "Suicidal thoughts disclosed in a questionnaire"
        ),
        effectiveDateTime=questionnaire.started_at,
        derivedFrom=[reference("QuestionnaireResponse", each["id"]) for each in responses],
        valueBoolean=True,
    )
