"""Clinicians' verdicts on findings. Each changes the chart and the alerts in its own transaction."""

import re
from dataclasses import dataclass
from itertools import islice

from django.db import transaction

from clinic_app.accounts.models import User
from clinic_app.analysis.concepts import GAF, known_codes
from clinic_app.analysis.evidence import Evidence, SplitText
from clinic_app.analysis.findings import corrections_by_note, rewrite_findings
from clinic_app.analysis.models import Finding, Reading, Verdict
from clinic_app.analysis.standing import standing_of
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.errors import Refusal, Stale
from clinic_app.records.locks import lock_patients
from clinic_app.records.models import Note, Revision
from clinic_app.vocabulary.selectors import retired_codes
from ml_engine.codebook import SYNDROMES, Assertion

MAX_EVIDENCE_LENGTH = 1000


@dataclass(frozen=True)
class Concept:
    code: str
    assertion: str = Assertion.PRESENT
    value: int | None = None

    @classmethod
    def of(cls, finding: Finding) -> "Concept":
        return cls(finding.code, finding.assertion, finding.value)


@dataclass(frozen=True)
class Seen:
    """The state of the note that the clinician was looking at."""

    revision_number: int
    last_correction_id: int


@dataclass(frozen=True)
class Place:
    """Names a finding in a way that survives the rewriting of its row."""

    code: str
    start: int
    end: int


@transaction.atomic
def judge_finding(*, actor: User, note: Note, seen: Seen, place: Place, verdict: Verdict) -> None:
    reading = locked_reading(note, seen)
    judged = [found := finding_at(note, place)]
    if verdict == Verdict.UNDONE and found.correction and found.correction.verdict == Verdict.ADDED:
        # A change is a rejection and an addition on the same words, and is undone as one.
        judged += note.findings.filter(start=place.start, end=place.end, rejected=True)
    record(actor, reading, seen, [(verdict, place.start, place.end, Concept.of(each)) for each in judged])


@transaction.atomic
def change_finding(*, actor: User, note: Note, seen: Seen, place: Place, concept: Concept) -> None:
    reading = locked_reading(note, seen)
    check_offered(concept, note.patient.synthetic)
    found = finding_at(note, place)
    verdicts = [(Verdict.ADDED, place.start, place.end, concept)]
    if concept.code != found.code:
        verdicts.insert(0, (Verdict.REJECTED, place.start, place.end, Concept.of(found)))
    record(actor, reading, seen, verdicts)


@transaction.atomic
def add_finding(
    *, actor: User, note: Note, seen: Seen, words: str, start: int | None, concept: Concept
) -> None:
    """`start` is where the browser saw `words` selected; typed words must occur just once."""
    reading = locked_reading(note, seen)
    check_offered(concept, note.patient.synthetic)
    record(actor, reading, seen, [(Verdict.ADDED, *span_of(words, reading.revision.text, start), concept)])


@transaction.atomic
def dismiss_correction(*, actor: User, note: Note, seen: Seen, correction_id: int) -> None:
    """Closes the review of a correction whose sentence was rewritten."""
    reading = locked_reading(note, seen)
    for old in standing_of(corrections_by_note([note])[note.pk], reading.revision).for_review:
        if old.pk == correction_id:
            store(actor, old.revision, old.evidence, Verdict.UNDONE)


def check_offered(concept: Concept, synthetic: bool) -> None:
    if concept.code not in known_codes(synthetic):
        raise Refusal("That finding is not in the codebook.")
    if concept.code in retired_codes(synthetic):
        raise Refusal("That factor has been retired from the codebook.")


def locked_reading(note: Note, seen: Seen) -> Reading:
    lock_patients([note.patient_id])
    note.refresh_from_db()
    if note.in_error:
        raise Refusal("This note is marked as entered in error.")
    if note.revision_number != seen.revision_number:
        raise Stale("This note was revised after you opened it. Nothing was changed; this is the new text.")
    revision = note.current_revision()
    if not hasattr(revision, "reading") or revision.reading.output is None:
        raise Refusal("This note has not been read.")
    return revision.reading


def finding_at(note: Note, place: Place) -> Finding:
    if found := note.findings.filter(code=place.code, start=place.start, end=place.end).first():
        return found
    raise Stale("That finding has changed since you opened the note. These are the current findings.")


def span_of(words: str, text: str, start: int | None) -> tuple[int, int]:
    if not 0 < len(words.strip()) <= MAX_EVIDENCE_LENGTH:
        raise Refusal(f"Select the words that show the finding, up to {MAX_EVIDENCE_LENGTH:,} characters.")
    # Browsers rewrite line ends, and people who type the words do not count spaces or capitals.
    pattern = re.compile(r"\s+".join(map(re.escape, words.split())), re.IGNORECASE)
    if start is not None and (selected := pattern.match(text, start)):
        return selected.span()
    match list(islice(pattern.finditer(text), 2)):
        case [only]:
            return only.span()
        case []:
            raise Refusal("Those words are not in the note. Select them in the text, or type them exactly.")
        case _:
            raise Refusal("Those words occur more than once. Select them, or type more of the sentence.")


def record(
    actor: User, reading: Reading, seen: Seen, verdicts: list[tuple[Verdict, int, int, Concept]]
) -> None:
    revision = reading.revision
    text = SplitText(revision.text)
    unseen = list(revision.corrections.filter(pk__gt=seen.last_correction_id).exclude(author=actor))
    for verdict, start, end, concept in verdicts:
        if concept.code == GAF and concept.value is None:
            raise Refusal("Enter the GAF that the note states, from 1 to 100.")
        evidence = Evidence(
            concept.code,
            start,
            end,
            *text.sentences_around(start, end),
            assertion=concept.assertion if concept.code in SYNDROMES else Assertion.PRESENT,
            value=concept.value if concept.code == GAF else None,
        )
        if clash := next((other for other in unseen if other.evidence.concerns_same(evidence)), None):
            raise Stale(f"{clash.author} has just corrected this finding. Yours was not saved.")
        store(actor, revision, evidence, verdict)
    rewrite_findings([reading], actor=actor)


def store(actor: User, revision: Revision, evidence: Evidence, verdict: Verdict) -> None:
    sentence = {"sentence_start": evidence.sentence_start, "sentence_end": evidence.sentence_end}
    correction = revision.corrections.create(verdict=verdict, author=actor, **evidence.claim, **sentence)
    note = revision.note
    audit.record(actor, Event.FINDING_CORRECTED, note.patient, note_id=note.pk, correction_id=correction.pk)
