"""What every kind of form does: follow the answers so far, to the next item or to a probability."""

from dataclasses import dataclass
from typing import Any, Protocol

from ml_engine.screener.bank import Answers

MAX_ITEMS_A_STAGE = 12


@dataclass(frozen=True, slots=True)
class Walk:
    asked: list[str]
    probability: float  # For equally common groups. Provisional while an item is pending.
    pending: str | None = None


class Form(Protocol):
    def walk(self, answers: Answers) -> Walk: ...

    def as_json(self) -> dict[str, Any]: ...
