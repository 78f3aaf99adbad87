"""Split a note into sentences, each with the headings that it stands under."""

import re
from dataclasses import dataclass, replace

from ml_engine.text.boundaries import LONGEST_SENTENCE, statements, trimmed
from ml_engine.text.lines import BULLET, LABEL, TICK_BOX, Block, unwrap
from ml_engine.text.vocabulary import ANSWERS, SUBHEADINGS, Section, normal_form, section_named

LOOSE_HEADING = re.compile(r"([A-Za-z][A-Za-z /&]{1,40}?) ?(?:;|[-–] )")  # noqa: RUF001
ALPHANUMERIC = re.compile(r"[^\W_]")
# In "SI: yes / Plan: overdose", the plan is the patient's and not the clinician's.
RISK_QUESTION = re.compile(r"(?i)(?:[\w/ ]{0,30}(?:suicid|homicid)|(?:\w+ )?[sh]i\b)[^:?.]{0,40}[:?]")
RISK_DETAIL = re.compile(r"(?i)(?:plan|intent|means|method|target|access)[\w/ ]{0,20}[:?]")
LONGEST_LABEL_WORDS = 5
LONGEST_DETACHED_ANSWER = 30
LONGEST_FIELD = 120


@dataclass(frozen=True, slots=True)
class Sentence:
    start: int
    end: int
    section: str = ""  # A name from sections.csv.
    label: str = ""  # A lesser heading that stands before the sentence, such as "psychiatric".

    @property
    def heading(self) -> str:
        return f"{self.section} {self.label}".strip()


def split_sentences(text: str) -> list[Sentence]:
    outline = Outline(text)
    for block in unwrap(text):
        outline.add_block(block)
    return outline.sentences


class Outline:
    """Walks a note from top to bottom, keeping track of the headings in force.

    A section heading is left out of its first sentence. Any other label stays in, with its answer,
    because "SI:" and "no" mean nothing apart.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.sentences: list[Sentence] = []
        self.section: Section | None = None
        self.section_is_inline = False
        self.section_is_empty = False
        self.label = ""
        self.label_is_inline = False
        self.awaits_answer = False

    def add_block(self, block: Block) -> None:
        is_item = bool(BULLET.match(self.text, block.start) or TICK_BOX.match(self.text, block.start))
        self.close_headings(block, is_item)
        if self.is_bare_answer(block):
            self.extend_last(block.end)
            return
        is_brief = block.end - block.start <= LONGEST_DETACHED_ANSWER
        if is_item or (block.opens_paragraph and not is_brief):
            self.awaits_answer = False
        for start, end in statements(self.text, block.start, block.end):
            opens_paragraph = block.opens_paragraph and start == block.start
            if bullet := BULLET.match(self.text, start, end):
                start = bullet.end()
            if self.continues_risk_question(start, end) and not opens_paragraph:
                self.extend_last(end)
                continue
            for body_start, body_end in trimmed(self.text, self.take_section(start, end, block), end):
                if ALPHANUMERIC.search(self.text, body_start, body_end):
                    self.add_statement(body_start, body_end, opens_paragraph)

    def is_bare_answer(self, block: Block) -> bool:
        """A line such as "Denied" can only answer the line above, even one that has no colon."""
        if (
            not self.sentences
            or self.section_is_empty
            or block.end - self.sentences[-1].start > LONGEST_FIELD
        ):
            return False
        is_open = self.text[self.sentences[-1].end - 1] != "."
        return is_open and normal_form(self.text[block.start : block.end].lstrip("-•")) in ANSWERS

    def close_headings(self, block: Block, is_item: bool) -> None:
        if self.label_is_inline or block.opens_paragraph:
            self.label = ""
        if self.section and self.section.is_short and not self.section_is_empty and not is_item:
            has_ended = self.section_is_inline or block.opens_paragraph
            self.section = None if has_ended else self.section

    def take_section(self, start: int, end: int, block: Block) -> int:
        """Enter the section that the statement opens, if any, and give the offset of its body."""
        for pattern in (LABEL, LOOSE_HEADING):
            if (heading := pattern.match(self.text, start, end)) and (section := section_named(heading[1])):
                self.enter(section, is_inline=heading.end() < block.end)
                return heading.end()
        is_whole_line = end == block.end and 1 < end - start < 60 and start - block.start < 5
        if is_whole_line and (section := section_named(self.text[start:end])):
            self.enter(section, is_inline=False)
            return end
        return start

    def enter(self, section: Section | None, is_inline: bool) -> None:
        self.section, self.section_is_inline, self.section_is_empty = section, is_inline, True
        self.label, self.awaits_answer = "", False

    def add_statement(self, start: int, end: int, opens_paragraph: bool) -> None:
        label = LABEL.match(self.text, start, end)
        if label and (label.end() == end or len(label[1].split()) <= LONGEST_LABEL_WORDS):
            name = normal_form(label[1])
            if (
                opens_paragraph
                and label[1].isupper()
                and name not in SUBHEADINGS
                and not self.section_is_empty
            ):
                self.enter(None, is_inline=False)
            self.append(start, end, label="")
            self.label, self.label_is_inline = name, label.end() < end
        elif self.awaits_answer and self.text[end - 1] not in "?:":
            self.extend_last(end)
        else:
            self.append(start, end, self.label)

    def append(self, start: int, end: int, label: str) -> None:
        self.sentences.append(Sentence(start, end, self.section.name if self.section else "", label))
        self.section_is_empty = False
        self.awaits_answer = self.text[end - 1] in ":?"

    def extend_last(self, end: int) -> None:
        self.sentences[-1] = replace(self.sentences[-1], end=end)
        self.awaits_answer = self.text[end - 1] in ":?" and end - self.sentences[-1].start < LONGEST_SENTENCE

    def continues_risk_question(self, start: int, end: int) -> bool:
        if not self.sentences or self.section_is_empty or not RISK_DETAIL.match(self.text, start, end):
            return False
        last = self.sentences[-1]
        return end - last.start < LONGEST_SENTENCE and bool(
            RISK_QUESTION.match(self.text, last.start, last.end)
        )
