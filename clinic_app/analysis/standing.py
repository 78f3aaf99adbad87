"""Which of a note's corrections stand in its current text, and which need another look."""

from dataclasses import dataclass, field

from clinic_app.analysis.evidence import Evidence, SplitText
from clinic_app.analysis.models import Correction, Verdict
from clinic_app.records.models import Revision

Placed = tuple[Correction, Evidence]


@dataclass
class Standing:
    applied: list[Placed] = field(default_factory=list)
    for_review: list[Correction] = field(default_factory=list)


def standing_of(corrections: list[Correction], current: Revision) -> Standing:
    """`corrections` are those of all the note's revisions, oldest first."""
    texts = {current.pk: SplitText(current.text)}
    applied: list[Placed] = []
    stranded: dict[tuple[str, str], Correction] = {}
    for correction in corrections:
        evidence: Evidence | None = correction.evidence
        if correction.revision_id != current.pk:
            if correction.revision_id not in texts:
                texts[correction.revision_id] = SplitText(correction.revision.text)
            old = texts[correction.revision_id]
            evidence = carried_over(correction.evidence, old, texts[current.pk])
        if evidence:
            applied = [placed for placed in applied if not placed[1].concerns_same(evidence)]
            applied.append((correction, evidence))
        else:
            stranded[correction.code, correction.sentence] = correction
    return Standing(
        [placed for placed in applied if placed[0].verdict != Verdict.UNDONE],
        [correction for correction in stranded.values() if correction.verdict != Verdict.UNDONE],
    )


def carried_over(evidence: Evidence, old: SplitText, new: SplitText) -> Evidence | None:
    """The same evidence in the new text, if its sentence is unchanged and there is no doubt which it is."""
    sentence = old.text[evidence.sentence_start : evidence.sentence_end]
    before, after = old.places_of(sentence), new.places_of(sentence)
    if len(before) != len(after) or evidence.sentence_start not in before:
        return None
    return evidence.moved_by(after[before.index(evidence.sentence_start)] - evidence.sentence_start)
