"""Sentences that an expert has labelled in full, which are read as labelled wherever they recur."""

from collections.abc import Mapping, Sequence

from ml_engine.reader.evidence import Finding, whole_words
from ml_engine.reader.labels import label_of, parts_of
from ml_engine.reader.passages import Passage

# Each label, with the span of its evidence if that was marked.
Held = Mapping[str, Sequence[int] | None]


def sign_key(passage: Passage) -> str:
    return Passage(passage.heading, passage.text.lower().rstrip(".")).key.hex()


def as_labelled(text: str, held: Held, found: Sequence[Finding]) -> list[Finding]:
    """The reader's evidence is kept where it agrees. Failing that and a mark, it is the whole sentence."""
    agreed = [finding for finding in found if label_of(finding.code, finding.assertion) in held]
    missing = held.keys() - {label_of(finding.code, finding.assertion) for finding in agreed}
    for label in sorted(missing):
        start, end = held[label] or (0, len(text))
        span = whole_words(text, min(start, len(text) - 1), min(end, len(text)))
        agreed.append(Finding(*parts_of(label), *span, 1.0))
    return agreed
