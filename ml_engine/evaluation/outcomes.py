"""Where in a note an analysis was right or wrong."""

from collections.abc import Iterator
from enum import StrEnum, auto

from ml_engine.evaluation.notes import GAF, Note, coincides, gaf_of, overlaps, present_in


class Outcome(StrEnum):
    RIGHT = auto()
    MISSED = auto()
    EXTRA = auto()
    OTHER_WORDS = auto()  # A syndrome's phrase overlaps the reference's, but is not the same.


def outcomes_of(reference: Note, analysis: Note) -> Iterator[tuple[Outcome, Note]]:
    """A factor counts once a note and a syndrome once a phrase, as they are scored."""
    wanted, given = (
        {mention["code"]: mention for mention in reversed(note.get("factors", []))}
        for note in (reference, analysis)
    )
    yield from ((Outcome.RIGHT if code in wanted else Outcome.EXTRA, each) for code, each in given.items())
    yield from ((Outcome.MISSED, each) for code, each in wanted.items() if code not in given)
    for mention in present_in(analysis):
        if coincides(mention, reference):
            yield Outcome.RIGHT, mention
        else:
            yield Outcome.OTHER_WORDS if overlaps(mention, reference) else Outcome.EXTRA, mention
    yield from ((Outcome.MISSED, each) for each in present_in(reference) if not overlaps(each, analysis))
    if gaf_of(reference) is not None:
        # Neither side says where a stated score stands.
        nowhere = {"code": GAF, "start": 0, "end": 0}
        yield Outcome.RIGHT if gaf_of(analysis) == gaf_of(reference) else Outcome.MISSED, nowhere
