"""Labelled sentences, and the corpus files that hold them.

A line is `heading|sentence|labels`. Evidence is marked in the sentence as `{phrase=label label}`;
the last field lists the labels whose evidence is not marked.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ml_engine.reader.labels import LABEL_INDEX
from ml_engine.text.vocabulary import normal_form, section_named

CORPUS = Path(__file__).parents[1] / "corpus"
MARK = re.compile(r"\{([^{}]+)=([a-z_.: ]*)\}")


class Part(NamedTuple):
    text: str
    labels: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Example:
    heading: str
    parts: tuple[Part, ...]
    unmarked: frozenset[str] = frozenset()

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)

    @property
    def labels(self) -> frozenset[str]:
        return self.unmarked.union(*(part.labels for part in self.parts))


def parse_line(line: str) -> Example:
    heading, _, rest = line.partition("|")
    sentence, bar, unmarked = rest.replace("\\n", "\n").rpartition("|")
    parts, done = [], 0
    for mark in MARK.finditer(sentence):
        parts += [Part(sentence[done : mark.start()]), Part(mark[1], frozenset(mark[2].split()))]
        done = mark.end()
    parts.append(Part(sentence[done:]))
    example = Example(
        heading_as_read(heading), tuple(p for p in parts if p.text), frozenset(unmarked.split())
    )
    if not bar or not example.text.strip() or re.search("[{}]", example.text):
        raise ValueError("expected heading|sentence|labels, with evidence as {phrase=labels}")
    if unknown := example.labels - LABEL_INDEX.keys():
        raise ValueError(f"unknown label {min(unknown)}")
    return example


def heading_as_read(heading: str) -> str:
    """The heading as the sentence splitter would give it."""
    section = section_named(heading)
    return section.name if section else normal_form(heading)


def read_corpus(folder: Path = CORPUS) -> Iterator[Example]:
    for path in sorted(folder.glob("*.txt")):
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
            if line.strip() and not line.startswith("#"):
                try:
                    yield parse_line(line)
                except ValueError as error:
                    raise ValueError(f"{path.name}, line {number}: {error}") from error
