"""One screen of a questionnaire, the same for a clinician and for a patient."""

from dataclasses import dataclass

from django.http import QueryDict

from ml_engine.screener.bank import Item, Level
from ml_engine.screener.interview import Interview

# An adaptive session's length is not known beforehand. Most come to about this, with the checks.
USUAL_LENGTH = 8


class Screen:
    """The question at a position, counted from 1. Past the last comes the screen that finishes."""

    def __init__(self, interview: Interview, position: int | None, *, to_patient: bool) -> None:
        ids = [*interview.path, interview.pending]
        self.position = len(ids) if position is None else max(1, min(position, len(ids)))
        item_id = ids[self.position - 1]
        self.item = interview.bank.items[item_id] if item_id else None
        self.levels = self.item.offered(to_patient=to_patient) if self.item else []
        self.chosen = interview.answers.get(item_id or "")
        self.skipped = sum(interview.answers[each] is None for each in interview.path)
        self.total_is_exact = interview.whole_bank or not interview.pending
        if interview.whole_bank:
            self.total = len(interview.bank.items)
        else:
            self.total = max(USUAL_LENGTH, len(ids) + 1) if interview.pending else len(interview.path)
        self.done = self.position - 1


@dataclass(frozen=True)
class Reply:
    item: Item
    level: Level | None  # None for a skip.
    taken_back: Level | None = None  # A disclosure that was selected when Skip was pressed.

    @classmethod
    def read(cls, posted: QueryDict, interview: Interview, *, to_patient: bool) -> "Reply | None":
        """The form names its item, so that a late or repeated press cannot answer a different question."""
        item = interview.bank.items.get(posted.get("item", ""))
        if item is None:
            return None
        offered = {str(level.value): level for level in item.offered(to_patient=to_patient)}
        level = offered.get(posted.get("value", ""))
        if "skip" in posted:
            return cls(item, None, level if level and level.alert else None)
        return cls(item, level) if level else None
