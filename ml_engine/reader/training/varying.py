"""Rewrite an example as another clinician might have typed it, keeping its labels and their evidence."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from random import Random
from string import ascii_lowercase

from ml_engine.reader.training.examples import Example, Part
from ml_engine.text.vocabulary import SECTIONS

SYNONYM_SETS = [
    line.split(";")
    for line in (Path(__file__).with_name("wording") / "synonyms.txt")
    .read_text(encoding="utf-8")
    .splitlines()
]
SYNONYMS = {wording: each for each in SYNONYM_SETS for wording in each}
HAS_SYNONYM = re.compile(
    rf"(?i)(?<![\w/])(?:{'|'.join(map(re.escape, sorted(SYNONYMS, key=len)[::-1]))})(?![\w/'])"
)
FEMININE = {"he": "she", "him": "her", "his": "her", "himself": "herself", "man": "woman", "male": "female"}
MASCULINE = re.compile(rf"(?i)\b(?:{'|'.join(FEMININE)})\b")
LONG_WORD = re.compile(r"[A-Za-z]{6,}")
HAS_SUBJECT = re.compile(r"(?i)(?:he|she|the patient|there|his|her) ")
SECTION_NAMES = {section.name for section in SECTIONS}
# A statement means the same under any of these.
PLAIN_HEADINGS = ("", "", "presenting", "assessment")


def varied(example: Example, chance: Random) -> Example:
    for change, share in CHANGES:
        if chance.random() < share:
            example = change(example, chance)
    return example


def joined(first: Example, second: Example, chance: Random) -> Example | None:
    """Two statements that the splitter might take for one."""
    if not {first.heading, second.heading} <= {*PLAIN_HEADINGS, "mental", "exam"}:
        return None
    joints = ["\n", "\n", "; ", "."] + ([", and ", ", ", " "] if HAS_SUBJECT.match(second.text) else [])
    *rest, last = first.parts
    parts = (
        *rest,
        Part(last.text.removesuffix("."), last.labels),
        Part(chance.choice(joints)),
        *second.parts,
    )
    return Example(first.heading or second.heading, parts, first.unmarked | second.unmarked)


def rewritten(example: Example, pattern: re.Pattern[str], rewrite: Callable[[str], str]) -> Example:
    parts = (
        Part(pattern.sub(lambda found: rewrite(found[0]), text), labels) for text, labels in example.parts
    )
    return replace(example, parts=tuple(parts))


def with_synonyms(example: Example, chance: Random) -> Example:
    return rewritten(example, HAS_SYNONYM, lambda wording: chance.choice(SYNONYMS[wording.lower()]))


def as_feminine(example: Example, _: Random) -> Example:
    return rewritten(example, MASCULINE, lambda word: FEMININE[word.lower()])


def with_typos(example: Example, chance: Random) -> Example:
    def slip(word: str) -> str:
        at = chance.randrange(1, len(word) - 1)
        here, following = word[at], word[at + 1]
        slips = [
            following,
            here * 2 + following,
            following + here,
            chance.choice(ascii_lowercase) + following,
        ]
        return word[:at] + chance.choice([*slips, chance.choice("aeiou") + following]) + word[at + 2 :]

    # Twice, since the speller mends most single slips before the model sees them.
    return rewritten(example, LONG_WORD, lambda word: slip(slip(word)) if chance.random() < 0.2 else word)


def hard_wrapped(example: Example, chance: Random) -> Example:
    return rewritten(example, re.compile(" "), lambda space: "\n" if chance.random() < 0.1 else space)


def under_another_heading(example: Example, chance: Random) -> Example:
    if example.heading in PLAIN_HEADINGS:
        return replace(example, heading=chance.choice(PLAIN_HEADINGS))
    if example.heading in SECTION_NAMES:
        return example
    # Any other heading is read as a label, in its first sentence and then above the rest.
    if chance.random() < 0.7:
        label = Part(example.heading + chance.choice([": ", ": ", ":\n"]))
        return replace(example, heading="", parts=(label, *example.parts))
    return replace(example, heading=f"{chance.choice(['exam', 'mental', 'presenting'])} {example.heading}")


CHANGES = (
    (with_synonyms, 0.35),
    (as_feminine, 0.2),
    (with_typos, 0.08),
    (hard_wrapped, 0.08),
    (under_another_heading, 0.4),
)
