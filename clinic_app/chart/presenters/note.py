"""A note's text with its evidence marked, and its findings in groups."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from clinic_app.analysis.findings import corrections_by_note
from clinic_app.analysis.models import Correction, Finding
from clinic_app.analysis.selectors import Progress, copied_from, progress_of
from clinic_app.analysis.standing import standing_of
from clinic_app.chart.functioning.note import NoteEstimate
from clinic_app.chart.presenters.ordering import GROUP_OF, KINDS, RANK
from clinic_app.chart.presenters.suicidality import Documented
from clinic_app.records.models import Note
from ml_engine.codebook.suicidality import LEVELS

# Only very long notes repeat a concept this often; the rest of its sentences are a click away.
SHOWN_PER_CONCEPT = 6


@dataclass
class Line:
    finding: Finding
    correction: Correction | None
    copied_from: Note | None
    unshown: int

    @property
    def key(self) -> str:
        return key_of(self.finding)


class NotePage:
    def __init__(self, note: Note, *, expanded_code: str = "") -> None:
        self.revision = note.current_revision()
        self.progress = progress_of([note])[note.pk]
        self.suicidality = Documented.in_note(note, self.progress)
        is_read = self.progress == Progress.READ and not note.in_error
        findings = list(note.findings.filter(revision_number=note.revision_number)) if is_read else []
        findings.sort(key=lambda each: (RANK[each.code], each.rejected, each.start))
        upheld = [each for each in findings if not each.rejected]

        corrections = corrections_by_note([note])[note.pk]
        self.last_correction_id = corrections[-1].pk if corrections else 0
        self.for_review = standing_of(corrections, self.revision).for_review if is_read else []
        self.text = highlighted(self.revision.text, upheld)
        self.functioning = NoteEstimate(self.revision, findings) if is_read else None
        self.groups = grouped(note, findings, corrections, expanded_code)
        self.disclosures = distinct_quotes([each for each in upheld if each.code in LEVELS])
        self.denials = distinct_quotes([each for each in upheld if each.code == "suicidal.denied"])


def grouped(
    note: Note, findings: list[Finding], corrections: list[Correction], expanded_code: str
) -> dict[str, list[Line]]:
    totals, counts = Counter(each.code for each in findings), Counter[str]()
    shown = []
    for finding in findings:
        counts[finding.code] += 1
        limit = totals[finding.code] if finding.code == expanded_code else SHOWN_PER_CONCEPT
        if counts[finding.code] <= limit:
            shown.append((finding, totals[finding.code] - limit if counts[finding.code] == limit else 0))
    copied = copied_from(note.patient_id, [finding for finding, _ in shown])
    by_id: dict[int | None, Correction] = {correction.pk: correction for correction in corrections}
    groups = defaultdict(list)
    for finding, unshown in shown:
        line = Line(finding, by_id.get(finding.correction_id), copied.get(finding.pk), unshown)
        groups[GROUP_OF[finding.code]].append(line)
    return dict(groups)


def distinct_quotes(findings: list[Finding]) -> list[Finding]:
    return list({each.quote: each for each in findings}.values())[:SHOWN_PER_CONCEPT]


def key_of(finding: Finding) -> str:
    return f"{finding.code}:{finding.start}:{finding.end}"


def highlighted(text: str, findings: list[Finding]) -> SafeString:
    """HTML whose text content is exactly `text`, so that a selection in it gives true offsets."""
    opening = defaultdict(list)
    for finding in findings:
        opening[finding.start].append(finding)
    covering: list[Finding] = []
    html = []
    for start, end in pairwise(sorted({0, len(text), *opening, *(each.end for each in findings)})):
        covering = [each for each in covering if each.end > start] + opening[start]
        # An HTML parser turns a bare carriage return into a line feed.
        piece = escape(text[start:end]).replace("\r", "&#13;")
        if covering:
            kind = min((each.kind for each in covering), key=KINDS.index)
            keys, title = " ".join(map(key_of, covering)), "; ".join(map(str, covering))
            piece = f'<mark class="{kind}" data-keys="{escape(keys)}" title="{escape(title)}">{piece}</mark>'
        html.append(piece)
    return mark_safe("".join(html))
