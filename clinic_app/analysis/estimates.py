"""A note's estimate of functioning, as it is stored and as corrections change it."""

from collections.abc import Iterable
from dataclasses import replace

from clinic_app.analysis.models import Estimator, Finding, Reading
from ml_engine.codebook import Assertion
from ml_engine.functioning.estimate import Estimate
from ml_engine.functioning.weighing import WEIGHTS, Sign


def corrected_estimate(reading: Reading, findings: Iterable[Finding]) -> Estimate | None:
    """Corrections change the signs, and so the day-one estimate. A site's model reads the text itself."""
    if not (estimate := reading.estimate):
        return None
    signs = estimate.signs
    for finding in findings:
        if finding.correction_id and finding.code in WEIGHTS:
            sentence = range(finding.quote_start, finding.quote_start + len(finding.quote))
            judged = [each for each in signs if each.code == finding.code and each.start in sentence]
            if finding.rejected or finding.assertion != Assertion.PRESENT:
                signs = [each for each in signs if each not in judged]
            elif not judged:
                signs = [*signs, Sign(finding.code, finding.start, finding.end)]
    return replace(estimate, signs=signs)


def summary_values(estimate: Estimate | None) -> dict[str, object]:
    if not estimate:
        return {}
    return {
        "estimator": estimate.learnt.cohort.value if estimate.learnt else Estimator.DAY_ONE,
        "severe_probability": estimate.severe_probability,
        "estimated_severe": estimate.is_severe,
    }
