"""A note's sentences as the reader meets them, and what makes two of them the same sign."""

from hashlib import blake2b
from typing import NamedTuple

from clinic_app.records.models import Revision
from ml_engine.reader.forms import form_lines
from ml_engine.text import split_sentences
from ml_engine.text.markup import without_markup


class Placed(NamedTuple):
    heading: str
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def words(self) -> str:
        return " ".join(self.text.split())

    @property
    def key(self) -> str:
        """Capitals, spacing and a full stop make no other sign. Another heading does."""
        words = self.words.lower().removesuffix(".")
        return blake2b(f"{self.heading}\0{words}".encode(), digest_size=16).hexdigest()

    def as_occurrence(self) -> dict[str, str | int]:
        return {"heading": self.heading, "text": self.words, "start": self.start, "end": self.end}


def sentences_of(revision: Revision) -> list[Placed]:
    text = revision.text
    outline = form_lines(text) if revision.note.is_form else split_sentences(text)
    return [Placed(each.heading, without_markup(text[each.start : each.end]), each.start) for each in outline]
