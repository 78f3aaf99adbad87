"""What the hierarchical model is given of a note. Training and serving share this."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from ml_engine.functioning.masking import Span, axis_spans
from ml_engine.functioning.preprocessing import Word, in_pieces, simplified
from ml_engine.functioning.statements import touches_on_daily_life
from ml_engine.reader.classifier import Passage
from ml_engine.reader.reader import Parsed

READER = "reader"
LONGEST_FOR_OTHER_ENCODERS = 80  # Words, which stay well inside any encoder's limit of tokens.


@dataclass(frozen=True, slots=True)
class Design:
    encoder: str = READER  # Or a Hugging Face name or folder.
    preprocess: bool = False
    # With the reader's encoder: also the sentences that hold no finding and no statement about daily life.
    every_sentence: bool = False

    @property
    def shares_pass(self) -> bool:
        return self.encoder == READER and not self.preprocess


@dataclass(frozen=True, slots=True)
class Piece:
    """A sentence, or part of one."""

    passage: Passage
    start: int  # Of its sentence in the note.
    words: list[Word] | None = None  # Where the passage is not the sentence as written: what it is made of.
    gist: Any = None  # If the reader's pass has made it already.

    def in_note(self, start: int, end: int) -> Span:
        if self.words:
            starts = list(accumulate((len(word.text) + 1 for word in self.words), initial=0))
            _, start, end = self.words[bisect_right(starts, start, hi=len(self.words)) - 1]
        return self.start + start, self.start + end


def pieces_of(note: Parsed, design: Design) -> Iterator[Piece]:
    """`note` has had its scores taken out. This leaves out the rest of its Axis section."""
    axes = axis_spans(note.text)
    for sentence, passage, read in zip(note.sentences, note.passages, note.reads, strict=True):
        begun = bisect_left(axes, (sentence.end,))
        if begun and sentence.start < axes[begun - 1][1]:
            continue
        is_selective = design.encoder == READER and not design.every_sentence
        if is_selective and read.gist is None and not touches_on_daily_life(passage.text):
            continue
        if design.shares_pass:
            yield Piece(passage, sentence.start, gist=read.gist)
            continue
        for words in simplified(passage.text) if design.preprocess else as_written(passage.text):
            yield Piece(
                Passage(passage.heading, " ".join(word.text for word in words)), sentence.start, words
            )


def as_written(sentence: str) -> list[list[Word]]:
    words = [Word(found[0], *found.span()) for found in re.finditer(r"\S+", sentence)]
    return in_pieces(words, LONGEST_FOR_OTHER_ENCODERS)


def mark_passing(states: list[Any]) -> list[bool]:
    """A `condense` that only records which sentences passed the reader's gate."""
    return [True] * len(states)
