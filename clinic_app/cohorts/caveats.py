"""Why a count may be too low, so that "not looked for" is never taken for "not there"."""

from collections.abc import Iterator, Sequence

from django.db.models import QuerySet

from clinic_app.analysis.active import taught_codes
from clinic_app.analysis.rereading import is_being_planned, notes_left
from clinic_app.cohorts.criteria import Criterion
from clinic_app.cohorts.selectors import has_unread_notes
from clinic_app.records.models import Patient
from clinic_app.vocabulary.selectors import factor_named, retired_codes
from ml_engine.codebook import FACTORS


def caveats(patients: QuerySet[Patient], rules: Sequence[Criterion], synthetic: bool) -> Iterator[str]:
    if has_unread_notes(patients):
        yield "Some notes have not been read, so criteria that come from notes may miss patients."
    if is_being_planned(synthetic) or notes_left(synthetic):
        yield "Old notes are being read again after a change of model, so what comes from notes may change."
    if codes := dict.fromkeys(code for rule in rules for code in rule.factors):
        retired, known = retired_codes(synthetic), {*FACTORS, *taught_codes(synthetic)}
        for code in codes:
            name = f"“{factor_named(code).label}”"
            if code in retired:
                yield f"{name} is retired, and is not looked for in notes read since then."
            elif code not in known:
                yield f"The reader has not been taught {name}, so it counts only where a clinician marked it."
