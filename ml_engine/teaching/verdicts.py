"""All that the lessons say of each distinct sentence."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from ml_engine.codebook.relations import IMPLIED
from ml_engine.reader.labels import parts_of
from ml_engine.reader.passages import Passage
from ml_engine.reader.tokens import WordPieces
from ml_engine.teaching.lessons import Lesson, TeachingError
from ml_engine.text.markup import without_markup

# These bound the time and the memory. Past the first, the latest lessons are kept, those with marks first.
MOST_TOKENS = 160_000
LONGEST_SENTENCE = 2_000
# One clinician's rejection is often about something outside the sentence, such as text copied forward.
WEIGHT_TO_DROP, MOST_CODES_IN_A_CORRECTION = 2, 10

Span = tuple[int, int]


@dataclass(slots=True)
class Verdict:
    passage: Passage
    held: dict[str, Span | None] = field(default_factory=dict)
    about: frozenset[str] | None = frozenset()
    weight: int = 0  # One for each correction, and enough by itself for each labelling.

    def take(self, lesson: Lesson, codes: Collection[str]) -> None:
        """A later lesson overrules an earlier one, on the codes that it speaks of."""
        self.held = {label: at for label, at in self.held.items() if not lesson.speaks_of(parts_of(label)[0])}
        for mark in lesson.marks:
            if mark.span and not 0 <= mark.span[0] < mark.span[1] <= len(lesson.text):
                raise TeachingError(f"A label of {mark.code} lies outside its sentence.")
            if mark.code in codes:
                self.held[mark.label] = mark.span
        is_correction = lesson.about is not None and len(lesson.about) <= MOST_CODES_IN_A_CORRECTION
        self.weight += 1 if is_correction else WEIGHT_TO_DROP
        if self.about is None or lesson.about is None:
            self.about = None
        else:
            self.about = self.about | lesson.about if self.about else lesson.about

    def denies(self, label: str) -> bool:
        """A syndrome held with one assertion is denied with the others."""
        code = parts_of(label)[0]
        is_about = self.about is None or code in self.about or any(parts_of(x)[0] == code for x in self.held)
        return is_about and label not in with_implied(self.held)

    def missed(self, found: Collection[str]) -> set[str]:
        """What another label implies needs no teaching of its own."""
        return self.held.keys() - with_implied(found) - {IMPLIED.get(label) for label in self.held}

    def wrong(self, found: Collection[str]) -> set[str]:
        return {label for label in found if self.denies(label)}


def with_implied(labels: Collection[str]) -> set[str]:
    return {*labels, *(IMPLIED[label] for label in labels if label in IMPLIED)}


def verdicts_of(lessons: Iterable[Lesson], codes: Collection[str], pieces: WordPieces) -> list[Verdict]:
    by_passage: dict[Passage, Verdict] = {}
    for lesson in lessons:
        passage = Passage(lesson.heading, without_markup(lesson.text))
        if len(passage.text) <= LONGEST_SENTENCE:
            by_passage[passage] = by_passage.pop(passage, Verdict(passage))
            by_passage[passage].take(lesson, codes)
    kept, room = [], MOST_TOKENS
    latest_first = list(by_passage.values())[::-1]
    for verdict in sorted(latest_first, key=lambda each: each.about is None and not each.held):
        if 0 < (length := len(pieces.of_text(verdict.passage.text))) <= room:
            kept.append(verdict)
            room -= length
    if not kept:
        raise TeachingError("There are no labels or corrections to learn from.")
    return kept
