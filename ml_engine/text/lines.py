"""Undo hard wrapping: find the runs of lines that belong together."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ml_engine.text.vocabulary import JOINING_WORDS, section_named

LINE = re.compile(r"\S(?:[^\n\r\v\f\u2028\u2029]*\S)?")
LINE_BREAK = re.compile(r"\r\n|[\n\r\v\f\u2028\u2029]")
BULLET = re.compile(r"(?:[-*•·–—>#]{1,3}|\(?\d{1,2}[.)]|\(?[a-z]\))\s+|[•·]")  # noqa: RUF001
TICK_BOX = re.compile(r"\[.?\]|\([ xX]\)|[☐☑☒✓✔✗□■]")
LABEL = re.compile(r"[*_]{0,2}([^\W\d_][\w /&'(),+?-]{0,59}?)[*_]{0,2}[ \t]{0,3}:(?!(?<=\d:)\d|//)[*_]{0,2}")

# Editors and printers wrap somewhere in this range of columns.
WRAP_WIDTHS = range(50, 133)
# Shorter lines in lower case are jottings, one to a line.
SHORTEST_WRAPPED_LINE = 28


@dataclass(slots=True)
class Block:
    start: int
    end: int
    opens_paragraph: bool


def unwrap(text: str) -> Iterator[Block]:
    lines = list(LINE.finditer(text))
    width = max((len(line[0]) for line in lines), default=0)
    block, previous = None, ""
    for line in lines:
        after_blank = block is None or len(LINE_BREAK.findall(text, block.end, line.start())) > 1
        if block and not after_blank and runs_on(previous, line[0], width):
            block.end = line.end()
        else:
            if block:
                yield block
            block = Block(line.start(), line.end(), after_blank)
        previous = line[0]
    if block:
        yield block


def runs_on(line: str, following: str, width: int) -> bool:
    """Doubtful breaks are joined: the model is shown each line break, and is trained on both kinds."""
    if line[-1] in ":?!" or BULLET.match(following) or TICK_BOX.match(following) or section_named(line[:80]):
        return False
    is_full = width in WRAP_WIDTHS and len(line) + len(following.split(None, 1)[0]) >= 0.9 * width
    if label := LABEL.match(following):
        return is_full and following[0].islower() and not section_named(label[1])
    if is_full and not section_named(following[:80]):
        return True
    last_word = line.rsplit(None, 1)[-1].lower()
    is_answer = last_word == "denied" or line[: -len(last_word)].rstrip().endswith(":")
    if line[-1] in ",/&(" or (last_word in JOINING_WORDS and (following[0].islower() or not is_answer)):
        return True
    if not following[0].islower():
        return False
    return len(line) >= SHORTEST_WRAPPED_LINE or (line[0].isupper() and line[-1] != ".")
