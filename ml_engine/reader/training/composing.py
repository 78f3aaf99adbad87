"""Compose new sentences from the frames and findings in wording/, with exact labels and evidence.

In a frame, `<a;b>` is a choice of words, `<group state>` is one finding of the group, and
`<group state+>` is a list of them. The state decides which of the finding's labels apply.
"""

import csv
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from random import Random

from ml_engine.codebook import Assertion
from ml_engine.reader.training.examples import Example, parse_line

WORDING = Path(__file__).with_name("wording")
CHOICE = re.compile(r"<([^<>]*;[^<>]*)>")
SLOT = re.compile(r"<([a-z_/]+)(?: ([a-z]+))?(\+?)>")
ASSERTIONS = {
    "current": Assertion.PRESENT,
    "past": Assertion.PRESENT,
    "denied": Assertion.NEGATED,
    "other": Assertion.OTHER_PERSON,
    "possible": Assertion.HYPOTHETICAL,
}
LIST_LENGTHS = (1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 8, 11)


@dataclass(frozen=True, slots=True)
class Entry:
    wordings: list[str]
    factors: dict[str, str]  # By state.
    syndromes: list[str]

    def marked(self, state: str | None, chance: Random) -> str:
        labels = self.factors.get(state or "", "").split()
        if state in ASSERTIONS:
            labels += [f"{code}:{ASSERTIONS[state]}" for code in self.syndromes]
        wording = chance.choice(self.wordings)
        return f"{{{wording}={' '.join(labels)}}}" if labels else wording


class Composer:
    def __init__(self, chance: Random) -> None:
        self.chance = chance
        lines = (WORDING / "frames.txt").read_text(encoding="utf-8").splitlines()
        self.frames = [line for line in lines if line and not line.startswith("#")]
        self.groups: dict[str, list[Entry]] = defaultdict(list)
        for name in "findings.txt", "clauses.txt":
            table = (WORDING / name).read_text(encoding="utf-8").splitlines()
            for row in csv.DictReader(table, delimiter="|", quoting=csv.QUOTE_NONE, restval=""):
                factors = {state: row[state] for state in ("current", "denied", "past", "unasked")}
                self.groups[row["group"]].append(
                    Entry(row["wordings"].split(";"), factors, row["syndromes"].split())
                )

    def compose(self, frame: str | None = None) -> Example:
        line, used = frame or self.chance.choice(self.frames), list[Entry]()
        while CHOICE.search(line) or SLOT.search(line):
            line = SLOT.sub(lambda slot: self.fill(slot, used), line)
            line = CHOICE.sub(lambda choice: self.chance.choice(choice[1].split(";")), line)
        return parse_line(line)

    def fill(self, slot: re.Match[str], used: list[Entry]) -> str:
        """No finding is used twice in a sentence, which might then contradict itself."""
        groups, state, is_list = slot.groups()
        items: list[str] = []
        for _ in range(self.chance.choice(LIST_LENGTHS) if is_list else 1):
            group = self.groups[self.chance.choice(groups.split("/"))]
            entry = self.chance.choice([entry for entry in group if entry not in used] or group)
            if entry not in used or not items:
                used.append(entry)
                items.append(entry.marked(state, self.chance))
        is_affirmed = state in ("current", "past", "other")
        return self.listed(items, "and" if is_affirmed or self.chance.random() < 0.3 else "or")

    def listed(self, items: list[str], conjunction: str) -> str:
        *rest, last = items
        if not rest:
            return last
        if self.chance.random() < 0.08:
            return self.chance.choice(["/", "/ ", " / "]).join(items)
        return ", ".join(rest) + self.chance.choice([f" {conjunction} ", f", {conjunction} ", ", "]) + last
