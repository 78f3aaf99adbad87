"""Scores, one a row, so that a clinician's rating and what was read from a note never share a column."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from clinic_app.analysis.models import Finding
from clinic_app.analysis.selectors import IS_READ
from clinic_app.exports.outcomes import outcomes_of
from clinic_app.exports.selection import Scope
from clinic_app.exports.tables.table import VISIT_ID, Column, Row, Table, Type

RATED, READ, ESTIMATED = "clinician_rating", "read_from_note", "model_estimate"
SEVERE = "estimated_severe_impairment"
RATINGS = ["gaf", "cgi_s"]


def rows(scope: Scope) -> list[tuple[int, Row]]:
    return sorted([*rated(scope), *read(scope)], key=lambda each: (each[0], each[1][2]))


def rated(scope: Scope) -> Iterator[tuple[int, Row]]:
    visits = scope.visits().exclude(gaf=None, cgi_s=None).order_by("pk")
    for patient_id, pk, day, *values in visits.values_list("patient", "pk", "start", *RATINGS):
        for measure, value in zip(RATINGS, values, strict=True):
            if value is not None:
                yield patient_id, (pk, None, day, f"rated_{measure}", RATED, "present", value, None, None)


def read(scope: Scope) -> Iterator[tuple[int, Row]]:
    for outcome in outcomes_of(scope.notes(), Finding.objects.none()):
        note, suicidality = outcome.note, outcome.suicidality
        status = suicidality.status if suicidality else outcome.progress
        scores = [("suicidality_documented", status.value, outcome.suicidality_level)]
        if outcome.stated_gaf is not None:
            scores.append(("stated_gaf", "present", outcome.stated_gaf))
        for measure, state, value in scores:
            cells = (note.visit_id, note.pk, note.date, measure, READ, state, value, outcome.model_version)
            yield note.patient_id, (*cells, None)
        if (probability := outcome.severe_probability) is not None:
            cells = (
                note.visit_id,
                note.pk,
                note.date,
                SEVERE,
                ESTIMATED,
                "estimated",
                None,
                outcome.model_version,
            )
            yield note.patient_id, (*cells, probability)


def counted(scope: Scope) -> list[QuerySet[Any]]:
    stating_gaf = scope.notes().filter(IS_READ, summary__stated_gaf__isnull=False)
    estimated = scope.notes().filter(IS_READ, summary__severe_probability__isnull=False)
    ratings = [scope.visits().exclude(**{measure: None}) for measure in RATINGS]
    return [scope.notes(), stating_gaf, estimated, *ratings]


SCORES = Table(
    "scores",
    "Scores",
    "One row a score: GAF and CGI-S as rated at visits and, apart from them, the suicidality that each note"
    " documents (not a prediction), any GAF that it states and the estimate of functioning.",
    [
        VISIT_ID,
        Column("note_id", Type.ID, "The note that the score was read from."),
        Column("date", Type.DATE, "The date of the note, or of the visit."),
        Column(
            "measure", Type.TEXT, f"rated_gaf, rated_cgi_s, stated_gaf, suicidality_documented or {SEVERE}."
        ),
        Column("source", Type.TEXT, f"{RATED}; {READ} by the model with any corrections; or {ESTIMATED}."),
        Column(
            "status",
            Type.TEXT,
            "present, denied, not_assessed, not_documented or estimated; or, of a note that was not read,"
            " waiting, failed or unreadable.",
        ),
        Column(
            "value",
            Type.INTEGER,
            "GAF 1-100; CGI-S 1-7; suicidality 0 denied, 1 ideation, 2 intent, 3 plan, 4 attempt."
            " Empty unless the status is present or denied.",
        ),
        Column("model_version", Type.TEXT, "The version of the reader."),
        Column(
            "estimated_probability",
            Type.DECIMAL,
            "A model's estimate of the chance of a GAF of 50 or below, not a rating. A note that says too"
            " little has no such row.",
        ),
    ],
    rows,
    counted,
)
