"""How the factors in one note bear on each other (GUIDE.md, sections 1 and 4)."""

from dataclasses import dataclass

from ml_engine.codebook import rows_of


@dataclass(frozen=True, slots=True)
class Resolution:
    """A later statement of any of `by` ends each of `codes`, which may live on as a history factor."""

    codes: frozenset[str]
    by: frozenset[str]
    becomes: str | None


# The "also set" of the definitions.
IMPLIED = {row["code"]: row["also"] for row in rows_of("implied.csv")}
# A general factor or a denial, and the factors that take its place.
OVERRULED = {row["code"]: frozenset(row["by"].split()) for row in rows_of("overruled.csv")}
RESOLUTIONS = tuple(
    Resolution(frozenset(row["codes"].split()), frozenset(row["by"].split()), row["becomes"] or None)
    for row in rows_of("resolved.csv")
)
