"""What an expert has said about one sentence."""

from collections.abc import Callable
from dataclasses import dataclass

from ml_engine.codebook import Assertion
from ml_engine.reader.labels import label_of

# Given the share done, from 0 to 1, and the step in words. Whatever it raises cancels the work.
Progress = Callable[[float, str], None]
Report = Callable[[float], None]


def unreported(share: float, step: str) -> None:
    pass


def between(progress: Progress, start: float, end: float) -> Progress:
    return lambda share, step: progress(start + (end - start) * min(share, 1), step)


def part_of(progress: Progress, start: float, end: float, step: str) -> Report:
    return lambda share: between(progress, start, end)(share, step)


class TeachingError(Exception):
    """The reader cannot be taught as asked. The message is written for the user."""


@dataclass(frozen=True, slots=True)
class Mark:
    """A factor or syndrome that the sentence holds, with the offsets of its evidence if they are known."""

    code: str
    assertion: Assertion = Assertion.PRESENT
    span: tuple[int, int] | None = None

    @property
    def label(self) -> str:
        return label_of(self.code, self.assertion)


@dataclass(frozen=True, slots=True)
class Lesson:
    """A sentence under its heading, both as the splitter gives them.

    `about` names the codes that the lesson speaks of besides those marked: the sentence holds none of them.
    None means every code, as in a full labelling. A rejected finding is no marks, about that one code.
    """

    heading: str
    text: str
    marks: tuple[Mark, ...] = ()
    about: frozenset[str] | None = None

    def speaks_of(self, code: str) -> bool:
        return self.about is None or code in self.about or any(mark.code == code for mark in self.marks)
