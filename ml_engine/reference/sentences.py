"""What the references are trained on: the same sentences as the reader."""

import zlib
from collections.abc import Sequence
from itertools import pairwise
from random import Random

from ml_engine.reader import Reader
from ml_engine.reader.labels import label_of
from ml_engine.reader.passages import Passage
from ml_engine.reader.training.composing import Composer
from ml_engine.reader.training.examples import Example, Part, read_corpus
from ml_engine.reader.training.real_notes import Span
from ml_engine.reader.training.stream import COMPOSED_SHARE
from ml_engine.teaching import Lesson, Mark
from ml_engine.text.markup import without_markup

QUICK_SENTENCES = 800


def corpus_with_composed(quick: bool = False) -> list[Example]:
    """The corpus, and one pass's worth of the sentences that the reader's training composes from frames."""
    chance = Random(0)
    corpus = list(read_corpus())
    if quick:
        corpus = chance.sample(corpus, QUICK_SENTENCES)
    composer = Composer(chance)
    return corpus + [composer.compose() for _ in range(round(len(corpus) * COMPOSED_SHARE))]


def examples_from(lessons: Sequence[Lesson]) -> list[Example]:
    """The references learn only from whole labellings, so the reader's findings fill in a partial lesson."""
    passages = [Passage(lesson.heading, without_markup(lesson.text)) for lesson in lessons]
    distinct = list(dict.fromkeys(passages))
    marks = {
        passage: [Mark(f.code, f.assertion, (f.start, f.end)) for f in read.findings]
        for passage, read in zip(distinct, Reader().classifier.read(distinct) if lessons else [], strict=True)
    }
    for passage, lesson in zip(passages, lessons, strict=True):
        marks[passage] = [*(m for m in marks[passage] if not lesson.speaks_of(m.code)), *lesson.marks]
    return [example_of(passage, each) for passage, each in marks.items()]


def example_of(passage: Passage, marks: list[Mark]) -> Example:
    spans = [Span(*mark.span, label_of(mark.code, mark.assertion)) for mark in marks if mark.span]
    edges = sorted({0, len(passage.text), *(edge for span in spans for edge in span[:2])})
    parts = (
        Part(passage.text[start:end], frozenset(s.label for s in spans if s.start <= start < s.end))
        for start, end in pairwise(edges)
    )
    return Example(
        passage.heading,
        tuple(parts),
        frozenset(label_of(mark.code, mark.assertion) for mark in marks if not mark.span),
    )


def held_out(texts: Sequence[str], one_in: int) -> tuple[list[int], list[int]]:
    """The places to train on and to hold out. Copies of a sentence fall on the same side."""
    sides: tuple[list[int], list[int]] = [], []
    for place, text in enumerate(texts):
        sides[zlib.crc32(text.lower().encode(errors="replace")) % one_in == 0].append(place)
    return sides
