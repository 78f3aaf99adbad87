"""Rewriting notes' findings, summaries and alerts from their readings and corrections."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import OuterRef, Subquery

from clinic_app.accounts.models import User
from clinic_app.alerts.services import ALERTING_CODES, follow_notes
from clinic_app.analysis.concepts import GAF
from clinic_app.analysis.estimates import corrected_estimate, summary_values
from clinic_app.analysis.evidence import Evidence
from clinic_app.analysis.models import Correction, Finding, Reading, Summary, Verdict
from clinic_app.analysis.selectors import IS_READ
from clinic_app.analysis.standing import standing_of
from clinic_app.records.bulk import insert
from clinic_app.records.models import Note, Patient, Revision
from ml_engine.codebook.suicidality import suicidality_of

QUOTE_MARGIN = 240
SUMMARY_VALUES = [
    "revision_number",
    "is_readable",
    "suicidality_level",
    "suicidality_code",
    "suicidality_conflict",
    "stated_gaf",
    "estimator",
    "severe_probability",
    "estimated_severe",
]


def rewrite_findings(
    readings: Sequence[Reading], *, actor: User | None = None, may_withdraw: bool = True
) -> None:
    """Each reading is of its note's current revision. The caller holds the patients' locks."""
    notes = [reading.revision.note for reading in readings]
    corrections = corrections_by_note(notes)
    findings = {
        note: findings_of(reading, corrections[note.pk])
        for note, reading in zip(notes, readings, strict=True)
    }
    Finding.objects.filter(note__in=notes).delete()
    insert([each for note in notes for each in findings[note]])
    Summary.objects.bulk_create(
        (summary_of(reading, findings[reading.revision.note]) for reading in readings),
        update_conflicts=True,
        unique_fields=["note"],
        update_fields=SUMMARY_VALUES,
    )
    latest = Note.objects.filter(IS_READ, pk=OuterRef("latest_note"))
    patients = Patient.objects.filter(pk__in={note.patient_id for note in notes})
    patients.update(latest_level=Subquery(latest.values("summary__suicidality_level")))
    follow_notes(
        {note: disclosures_in(note, findings[note]) for note in notes}, actor=actor, may_withdraw=may_withdraw
    )


def corrections_by_note(notes: Sequence[Note]) -> dict[int, list[Correction]]:
    corrections = Correction.objects.filter(revision__note__in=notes).prefetch_related("revision", "author")
    by_note = defaultdict(list)
    for correction in corrections.order_by("pk"):
        by_note[correction.revision.note_id].append(correction)
    return by_note


def findings_of(reading: Reading, corrections: list[Correction]) -> list[Finding]:
    revision = reading.revision
    if reading.output is None:
        return []
    applied = standing_of(corrections, revision).applied
    uncorrected = [each for each in reading.evidence if not any(each.concerns_same(e) for _, e in applied)]
    return [finding(revision, each) for each in uncorrected] + [finding(revision, e, c) for c, e in applied]


def finding(revision: Revision, evidence: Evidence, correction: Correction | None = None) -> Finding:
    quote_start = max(evidence.sentence_start, evidence.start - QUOTE_MARGIN)
    return Finding(
        note_id=revision.note_id,
        patient_id=revision.note.patient_id,
        revision_number=revision.number,
        **evidence.claim,
        score=evidence.score,
        quote=revision.text[quote_start : min(evidence.sentence_end, evidence.end + QUOTE_MARGIN)],
        quote_start=quote_start,
        correction=correction,
        rejected=correction is not None and correction.verdict == Verdict.REJECTED,
    )


def summary_of(reading: Reading, findings: list[Finding]) -> Summary:
    upheld = [each for each in findings if not each.rejected]
    codes = {each.code for each in upheld}
    suicidality = suicidality_of(codes)
    # Corrected findings come last, in the order they were made, so a clinician's latest word wins.
    stated_gafs = [each.value for each in upheld if each.code == GAF]
    return Summary(
        note_id=reading.revision.note_id,
        revision_number=reading.revision.number,
        is_readable=reading.output is not None,
        suicidality_level=suicidality.level,
        suicidality_code=suicidality.code or "",
        suicidality_conflict=suicidality.level > 0 and "suicidal.denied" in codes,
        stated_gaf=stated_gafs[-1] if stated_gafs else None,
        **summary_values(corrected_estimate(reading, findings)),
    )


def disclosures_in(note: Note, findings: list[Finding]) -> set[tuple[str, str]]:
    if note.in_error:
        return set()
    return {(each.code, each.quote) for each in findings if each.code in ALERTING_CODES and not each.rejected}
