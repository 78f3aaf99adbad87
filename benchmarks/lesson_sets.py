"""Sets of twenty lessons, each with other sentences to test on. All are invented and model-labelled."""

import re
from dataclasses import dataclass
from pathlib import Path

from ml_engine.codebook import FACTORS, Factor, Kind
from ml_engine.reader.labels import label_of, parts_of
from ml_engine.reader.training.examples import MARK, heading_as_read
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
    return {label_of(mark.code, mark.assertion) for mark in lesson.marks}
