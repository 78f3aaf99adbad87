from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Tally:
    """What loading did, or would do. It is stored on the import as JSON, with each chunk."""

    outcomes: Counter[str] = field(default_factory=Counter)  # Such as "notes created".
    remarks: Counter[str] = field(default_factory=Counter)
    rejected: int = 0  # The held included.
    held: int = 0
    teams: dict[str, int] = field(default_factory=dict)  # The ids of the teams fed, by name.
    new_teams: list[str] = field(default_factory=list)
    latest: dict[str, str] = field(default_factory=dict)  # The last day that is not in the future, by kind.

    def __post_init__(self) -> None:
        self.outcomes, self.remarks = Counter(self.outcomes), Counter(self.remarks)
