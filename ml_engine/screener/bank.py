"""The item bank: what is asked, in which words, and what each answer means."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from ml_engine.codebook.suicidality import LEVELS as SUICIDALITY
from ml_engine.screener import ScreenerError

SHIPPED_BANK = Path(__file__).with_name("data") / "bank.toml"
SAFETY = "safety"
MAX_BANK_BYTES = 1 << 20
MAX_ITEMS = 300
MAX_LEVELS = 11
MAX_TEXT = 1000
ITEM_ID = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
ITEM_KEYS = {
    *("scale", "label", "rate", "anchors", "question"),
    *("alerts", "psychotic_from", "marked_mood_from", "check"),
}
KINDS = {str: "text", int: "a whole number", bool: "true or false", dict: "a table", list: "a list"}

# By item id. None is a skip; an item that was never asked is absent.
Answers = Mapping[str, float | None]
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Level:
    value: int
    name: str
    anchor: str
    answer: str  # In the patient's words. Empty for a level that only a clinician is offered.
    alert: str  # The factor that this answer discloses, if any.


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    label: str
    rate: str
    question: str  # Empty where a person cannot report it about themselves.
    period: str
    levels: tuple[Level, ...]
    psychotic_from: int | None
    marked_mood_from: int | None
    check: bool  # Asked whenever the form's own items leave psychosis or mood unsettled.

    @property
    def span(self) -> tuple[int, int]:
        return self.levels[0].value, self.levels[-1].value

    @property
    def can_alert(self) -> bool:
        return any(level.alert for level in self.levels)

    def offered(self, *, to_patient: bool) -> list[Level]:
        return [level for level in self.levels if level.answer or not to_patient]

    def level(self, value: float | None) -> Level | None:
        return next((level for level in self.levels if level.value == value), None)


@dataclass(frozen=True)
class Bank:
    version: str
    title: str
    items: dict[str, Item]

    @property
    def spans(self) -> dict[str, tuple[int, int]]:
        """The items that a form may use."""
        return {item.id: item.span for item in self.items.values() if item.id != SAFETY}

    def shows_psychosis(self, answers: Answers) -> bool:
        return any(reaches(answers.get(item.id), item.psychotic_from) for item in self.items.values())

    def shows_marked_mood(self, answers: Answers) -> bool:
        return any(reaches(answers.get(item.id), item.marked_mood_from) for item in self.items.values())


def reaches(value: float | None, threshold: int | None) -> bool:
    return value is not None and threshold is not None and value >= threshold


@cache
def shipped_bank() -> Bank:
    return parse_bank(SHIPPED_BANK.read_text(encoding="utf-8"))


def parse_bank(text: str) -> Bank:
    if len(text.encode()) > MAX_BANK_BYTES:
        raise ScreenerError("An item bank may be up to 1 MB.")
    try:
        data = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise ScreenerError(f"The item bank is not valid TOML: {error}.") from error
    scales, entries = (field(data, name, dict, "The bank") for name in ("scales", "items"))
    if len(entries) > MAX_ITEMS:
        raise ScreenerError(f"A bank may have up to {MAX_ITEMS} items.")
    items = {name: parse_item(name, field(entries, name, dict, "The bank"), scales) for name in entries}
    check_safeguards(items)
    if len(version := field(data, "version", str, "The bank")) > 40:
        raise ScreenerError("A bank's version may be up to 40 characters.")
    return Bank(version, field(data, "title", str, "The bank"), items)


def parse_item(name: str, entry: dict[str, Any], scales: dict[str, Any]) -> Item:
    where = f"Item {name[:40]!r}"
    if len(name) > 40 or not ITEM_ID.fullmatch(name):
        raise ScreenerError(f"{where}: an id is up to 40 lower-case letters, digits and underscores.")
    if unknown := entry.keys() - ITEM_KEYS:
        raise ScreenerError(f"{where} has the unknown key {min(unknown)[:40]!r}.")
    scale = field(scales, field(entry, "scale", str, where), dict, f"{where}: [scales]")
    item = Item(
        name,
        field(entry, "label", str, where),
        field(entry, "rate", str, where),
        optional(entry, "question", str, where) or "",
        field(scale, "period", str, f"{where}: its scale"),
        parse_levels(entry, scale, where),
        optional(entry, "psychotic_from", int, where),
        optional(entry, "marked_mood_from", int, where),
        optional(entry, "check", bool, where) or False,
    )
    if item.question and len(item.offered(to_patient=True)) < 2:
        raise ScreenerError(f"{where} has a question, so two or more of its levels need an answer.")
    for threshold in (item.psychotic_from, item.marked_mood_from):
        if threshold is not None and not item.span[0] < threshold <= item.span[1]:
            raise ScreenerError(f"{where}: the threshold {threshold} is not one of its higher levels.")
    return item


def parse_levels(entry: dict[str, Any], scale: dict[str, Any], where: str) -> tuple[Level, ...]:
    anchors, alerts = (optional(entry, key, dict, where) or {} for key in ("anchors", "alerts"))
    levels = []
    for level in field(scale, "levels", list, f"{where}: its scale"):
        value = field(level if isinstance(level, dict) else {}, "value", int, f"{where}: a level")
        place = f"{where}, level {value},"
        anchor = optional(anchors, str(value), str, place) or field(level, "anchor", str, place)
        alert = optional(alerts, str(value), str, place) or ""
        if alert and alert not in SUICIDALITY:
            raise ScreenerError(f"{place} can alert only with one of {', '.join(SUICIDALITY)}.")
        answer = optional(level, "answer", str, place) or ""
        levels.append(Level(value, field(level, "name", str, place), anchor, answer, alert))
    values = [level.value for level in levels]
    if not 2 <= len(values) <= MAX_LEVELS or values != list(range(values[0], values[0] + len(values))):
        raise ScreenerError(f"{where} needs 2 to {MAX_LEVELS} levels whose values rise in steps of one.")
    if stray := (anchors.keys() | alerts.keys()) - set(map(str, values)):
        raise ScreenerError(f"{where} names the level {min(stray)[:40]!r}, which its scale does not have.")
    return tuple(levels)


def check_safeguards(items: dict[str, Item]) -> None:
    """No wording may switch off the question about suicide, or the checks behind a result."""
    safety = items.get(SAFETY)
    if not safety or not safety.question or not all(level.alert for level in safety.levels[1:]):
        raise ScreenerError(
            f"The bank needs an item {SAFETY!r} with a question, and an alert for every level but the lowest."
        )
    checks = [item for item in items.values() if item.check and item.question]
    for key in ("psychotic_from", "marked_mood_from"):
        if all(getattr(item, key) is None for item in checks):
            raise ScreenerError(f"The bank needs an item with a question, check = true and {key}.")


def field(table: dict[str, Any], key: str, kind: type[T], where: str) -> T:
    if (value := optional(table, key, kind, where)) is None or value == "":
        raise ScreenerError(f"{where} has no {key[:40]!r}.")
    return value


def optional(table: dict[str, Any], key: str, kind: type[T], where: str) -> T | None:
    value = table.get(key)
    if value is not None and type(value) is not kind:
        raise ScreenerError(f"{where}: {key[:40]!r} must be {KINDS[kind]}.")
    if kind is str and (len(str(value)) > MAX_TEXT or "\0" in str(value)):
        raise ScreenerError(f"{where}: {key[:40]!r} must be plain text of up to {MAX_TEXT} characters.")
    return value
