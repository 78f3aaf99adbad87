"""The one wording of a note's suicidality, used wherever it appears."""

from dataclasses import dataclass

from clinic_app.analysis.concepts import LABELS
from clinic_app.analysis.selectors import Progress, summary_of
from clinic_app.records.models import Note
from ml_engine.codebook.suicidality import Status, suicidality_of

WORDS = {
    Status.DENIED: "Denied",
    Status.NOT_ASSESSED: "Not assessed",
    Status.NOT_DOCUMENTED: "Not documented",
    Progress.WAITING: "Waiting to be read",
    Progress.FAILED: "Reading failed",
    Progress.UNREADABLE: "Not read: no English text",
}


@dataclass(frozen=True)
class Documented:
    state: Status | Progress
    level: int | None = None
    code: str = ""
    also_denied: bool = False

    @classmethod
    def by_code(cls, code: str, also_denied: bool) -> "Documented":
        suicidality = suicidality_of({code})
        return cls(suicidality.status, suicidality.level, code, also_denied)

    @classmethod
    def in_note(cls, note: Note, progress: Progress) -> "Documented":
        summary = summary_of(note)
        return (
            cls.by_code(summary.suicidality_code, summary.suicidality_conflict) if summary else cls(progress)
        )

    def __str__(self) -> str:
        if self.state != Status.PRESENT:
            return WORDS[self.state]
        return f"{LABELS[self.code]} (level {self.level}){', also denied' if self.also_denied else ''}"
