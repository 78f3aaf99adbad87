"""Sets of twenty lessons, each with other sentences to test on. All are invented and model-labelled."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from ml_engine.codebook import FACTORS, Factor, Kind
from ml_engine.evaluation.notes import ratio
from ml_engine.reader.labels import parts_of
from ml_engine.reader.training.examples import MARK, Example, heading_as_read, read_corpus
from ml_engine.teaching import Lesson, Mark

FOLDER = Path(__file__).with_name("lessons")


@dataclass(frozen=True)
class LessonSet:
    factors: list[Factor]
    taught: list[Lesson]
    tested: list[Lesson]

    @classmethod
    def named(cls, name: str) -> "LessonSet":
        text = (FOLDER / f"{name}.txt").read_text(encoding="utf-8")
        factors = [
            Factor(len(FACTORS) + 1, code, category, label, Kind.ABNORMAL, definition)
            for code, category, label, definition in re.findall(r"# factor: (.*)\|(.*)\|(.*)\|(.*)", text)
        ]
        taught, tested = (
            [lesson_in(line) for line in part.splitlines() if not line.startswith("#")]
            for part in text.split("---\n")
        )
        return cls(factors, taught, tested)


def lesson_in(line: str) -> Lesson:
    """A line as in the corpus, which may also name a site's factors."""
    heading, text, unmarked = line.split("|")
    marks = [Mark(*parts_of(label)) for label in unmarked.split()]
    while found := MARK.search(text):
        span = found.start(), found.start() + len(found[1])
        marks += [Mark(*parts_of(label), span) for label in found[2].split()]
        text = text[: found.start()] + found[1] + text[found.end() :]
    return Lesson(heading_as_read(heading), text, tuple(marks))


def labels_in(lesson: Lesson) -> set[str]:
    return {mark.label for mark in lesson.marks}


def lesson_of(example: Example) -> Lesson:
    """With no evidence marked, as the sign queue gives it."""
    return Lesson(example.heading, example.text, tuple(Mark(*parts_of(x)) for x in sorted(example.labels)))


def split_corpus(held_out: int) -> tuple[list[Example], list[Example]]:
    """What an update may lean on, and sentences that it never sees. The shipped networks know both."""
    examples = list(read_corpus())
    Random(0).shuffle(examples)
    return examples[held_out:], examples[:held_out]


def f1_of(pairs: Sequence[tuple[set[str], set[str]]]) -> float:
    """Each pair has the labels that are wanted, and those given."""
    hits = sum(len(wanted & given) for wanted, given in pairs)
    return ratio(2 * hits, sum(len(wanted) + len(given) for wanted, given in pairs))
