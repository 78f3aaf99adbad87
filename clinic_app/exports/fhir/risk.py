"""The patient's place in each weekly crisis list: an estimate, with no qualitative risk."""

from collections.abc import Iterator
from datetime import timedelta

from clinic_app.crisis.selectors import frozen_scores
from clinic_app.crisis.wording import CAUTION
from clinic_app.exports.fhir.elements import ESTIMATE, Json, concept, local, resource
from clinic_app.records.models import Patient
from ml_engine.crisis.calendar import HORIZON


def assessments(patient: Patient) -> Iterator[Json]:
    for score in frozen_scores().filter(patient=patient, crisis_list__superseded=False).order_by("pk"):
        crisis_list, is_scored = score.crisis_list, score.value is not None
        prediction = {
            "outcome": {"text": "Onset of a mental health crisis"},
            "probabilityDecimal": score.probability and round(score.probability, 5),
            "whenPeriod": {
                "start": crisis_list.date + timedelta(1),
                "end": crisis_list.date + timedelta(HORIZON),
            },
            "rationale": "; ".join(text for text, raises, *_ in score.reasons if raises),
        }
        yield resource(
            "RiskAssessment",
            score.pk,
            patient.pk,
            status="final" if is_scored else "cancelled",
            method=concept(local("crisis-method"), crisis_list.variant, crisis_list.method),
            code=concept(ESTIMATE, "crisis_28_days", "Weekly crisis list, estimated by software"),
            occurrenceDateTime=crisis_list.date,
            prediction=[prediction] if is_scored else None,
            note=[{"text": f"{crisis_list.team}: {score.place}."}, {"text": CAUTION}],
        )
