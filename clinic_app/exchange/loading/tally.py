from collections import Counter
from dataclasses import dataclass, field
from itertools import count

from clinic_app.accounts.models import Team
from clinic_app.records.models import searchable

# What a dry run would have created gets an id that no real row has.
pretend_ids = count(-1, -1)


def team_key(name: str) -> str:
    """Case, accents and a full stop do not make another team."""
    return searchable(name).rstrip(". ")


@dataclass
class Tally:
    """What loading did, or would do. It is stored on the import as JSON, with each chunk."""

    outcomes: Counter[str] = field(default_factory=Counter)  # Such as "notes created".
    remarks: Counter[str] = field(default_factory=Counter)
    rejected: int = 0  # The held included.
    held: int = 0
    teams: dict[str, int] = field(default_factory=dict)  # The ids of the teams fed, by name.
    new_teams: list[str] = field(default_factory=list)
    latest: dict[str, str] = field(default_factory=dict)  # The last day reached, by kind.

    def __post_init__(self) -> None:
        self.outcomes, self.remarks = Counter(self.outcomes), Counter(self.remarks)

    def team_named(self, name: str, *, synthetic: bool, dry: bool) -> int:
        """The team's id. It is created if need be, and counts as fed by this import."""
        key = team_key(name)
        if key not in self.teams:
            known = {team_key(team.name): team.pk for team in Team.objects.filter(synthetic=synthetic)}
            if not (pk := known.get(key)):
                self.new_teams.append(name)
                pk = next(pretend_ids) if dry else Team.objects.create(name=name, synthetic=synthetic).pk
            self.teams[key] = pk
        return self.teams[key]
