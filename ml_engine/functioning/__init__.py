"""How likely a note is to describe severe impairment. docs/functioning.md says how it is estimated."""

SEVERE_UP_TO = 50  # On the GAF.


def is_severe(gaf: int) -> bool:
    return gaf <= SEVERE_UP_TO
