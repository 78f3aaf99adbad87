"""How the factors in one note bear on each other (GUIDE.md, sections 1 and 4)."""

from collections import defaultdict
from dataclasses import dataclass

from ml_engine.codebook import rows_of


@dataclass(frozen=True, slots=True)
class Resolution:
    """A later statement of any factor in `by` ends a finding, which may live on as a history factor."""

    by: frozenset[str]
    becomes: str | None
    is_fleeting: bool  # It can come and go within a day, so today's examination outdates the story.


def read_resolutions() -> dict[str, list[Resolution]]:
    resolutions = defaultdict(list)
    for row in rows_of("resolved.csv"):
        resolution = Resolution(
            frozenset(row["by"].split()), row["becomes"] or None, row["fleeting"] == "yes"
        )
        for code in row["codes"].split():
            resolutions[code].append(resolution)
    return dict(resolutions)


# The "also set" of the definitions.
IMPLIED = {row["code"]: row["also"] for row in rows_of("implied.csv")}
# A general factor or a denial, and the factors that take its place.
OVERRULED = {row["code"]: frozenset(row["by"].split()) for row in rows_of("overruled.csv")}
RESOLUTIONS = read_resolutions()
