"""What changed since the last note."""

from dataclasses import dataclass

from clinic_app.analysis.models import Finding
from clinic_app.analysis.selectors import Progress, copied_from, progress_of, upheld_findings
from clinic_app.chart.presenters.ordering import GROUP_OF, RANK
from clinic_app.chart.presenters.suicidality import Documented
from clinic_app.records.models import Note, Patient
from ml_engine.codebook import SYNDROMES, Kind
from ml_engine.codebook.relations import RESOLUTIONS


@dataclass
class Item:
    finding: Finding
    copied_from: Note | None = None
    now: Finding | None = None


class Changes:
    """A finding that the latest note leaves out is "not repeated", never "resolved"."""

    def __init__(self, patient: Patient) -> None:
        notes = list(
            patient.notes.filter(in_error=False).select_related("summary").order_by("-date", "-id")[:2]
        )
        progress = progress_of(notes)
        self.latest, self.previous = [*notes, None, None][:2]
        self.suicidality = [Documented.in_note(note, progress[note.pk]) for note in notes]
        self.latest_is_read = bool(notes) and progress[notes[0].pk] == Progress.READ
        self.comparable = list(progress.values()) == [Progress.READ, Progress.READ]

        findings = upheld_findings().filter(note__in=notes).select_related("note").order_by("-start")
        ordered = sorted(findings, key=lambda each: RANK[each.code])
        now = [each for each in ordered if each.note == self.latest]
        abnormal_now = abnormal_by_code(now)
        abnormal_before = abnormal_by_code([each for each in ordered if each.note == self.previous])
        copied = copied_from(patient.pk, list(abnormal_now.values()))

        items = [Item(finding, copied.get(finding.pk)) for finding in abnormal_now.values()]
        self.new = [item for item in items if item.finding.code not in abnormal_before]
        self.continuing = [item for item in items if item.finding.code in abnormal_before]
        self.not_repeated = [
            Item(finding, now=reassessment(finding, now))
            for code, finding in abnormal_before.items()
            if code not in abnormal_now
        ]


def abnormal_by_code(findings: list[Finding]) -> dict[str, Finding]:
    return {finding.code: finding for finding in findings if finding.kind == Kind.ABNORMAL}


def reassessment(earlier: Finding, now: list[Finding]) -> Finding | None:
    """The normal finding in the latest note that is this one's opposite, if nothing beside it is abnormal."""
    if earlier.code in SYNDROMES:
        opposites = {earlier.code}
    elif any(each.kind == Kind.ABNORMAL and GROUP_OF[each.code] == GROUP_OF[earlier.code] for each in now):
        return None
    else:
        opposites = {code for each in RESOLUTIONS.get(earlier.code, []) for code in each.by}
    return next((each for each in now if each.kind == Kind.NORMAL and each.code in opposites), None)
