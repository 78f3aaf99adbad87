"""Where one statement ends and the next begins, within a run of lines."""

import re
from collections.abc import Iterator

from ml_engine.text.vocabulary import ABBREVIATIONS, TITLES

STOP = re.compile(
    r"""[.!?](?<![.!?][.!?])[.!?]*+["')\]”’]*+   # The stop, and whatever it closes,
        (?:\s++|(?=[A-Z][A-Za-z]))               # then a space, or a capital where the space was left out.
    """,  # noqa: RUF001
    re.VERBOSE,
)
LAST_WORD = re.compile(r"[\w.]*$")
# A quotation longer than this helps no one, so text without any stops is cut.
LONGEST_SENTENCE = 3000


def statements(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for stop in STOP.finditer(text, start, end):
        if stop.end() < end and ends_sentence(text, start, stop):
            yield from within_limit(text, start, stop.start() + len(stop[0].rstrip()))
            start = stop.end()
    yield from within_limit(text, start, end)


def ends_sentence(text: str, start: int, stop: re.Match[str]) -> bool:
    before = text[max(start, stop.start() - 10) : stop.start()]
    word = LAST_WORD.search(before)[0]  # type: ignore[index]
    if stop[0][0] != ".":
        # A question mark after a space or colon is shorthand for "possible".
        return bool(before) and before[-1] not in " :("
    is_list_number = word == before and word.isdigit() and len(word) < 3
    is_title = word.lower() in TITLES and word not in ("MS", "MR", "ST")
    if is_list_number or is_title:
        return False
    is_initial = len(word.rpartition(".")[2]) == 1 and word[-1].isalpha()
    if not stop[0][-1].isspace():
        return not is_initial
    if is_initial or word.lower() in ABBREVIATIONS or stop[0].startswith(".."):
        return text[stop.end()].isupper()
    return True


def within_limit(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while end - start > LONGEST_SENTENCE:
        earliest, latest = start + LONGEST_SENTENCE // 2, start + LONGEST_SENTENCE
        cuts = (text.rfind(mark, earliest, latest) + 1 for mark in ("\n", ";", ",", " "))
        cut = next(filter(None, cuts), latest)
        yield from trimmed(text, start, cut)
        start = cut
    yield from trimmed(text, start, end)


def trimmed(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    piece = text[start:end]
    if length := len(piece.strip()):
        start += len(piece) - len(piece.lstrip())
        yield start, start + length
