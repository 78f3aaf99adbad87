"""What a sentence says of the patient's own work, self-care, relationships and care, as they are now."""

import re
import string
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from ml_engine.functioning.weighing import WEIGHTS, Sign
from ml_engine.functioning.wordings import cue, expanded, lines_of

KEY_WORDS = re.compile(r"<([a-z\d|]+)>")
# One character for one, so that offsets hold. The dotted capital I is two in lower case.
PLAIN = str.maketrans({"\u2019": "'", "İ": "i"} | dict.fromkeys("\r\n\t\xa0", " "))
WORDS_APART = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
CLAUSE_BREAK = re.compile(
    r";|\b(?:but|however|although|though|whereas|while|because)\b|,? and (?=now|is|has|s?he)"
)
SPACES = re.compile(" {2,}")
NEGATION_REACH, CLAUSE_REACH = 45, 200  # In characters.


@dataclass
class Wording:
    code: str
    source: str

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        source = expanded(KEY_WORDS.sub(r"(?:\1)", self.source))
        return re.compile(rf"\b{source}\b")


@cache
def wordings_by_key_word() -> dict[bytes, dict[int, Wording]]:
    index: dict[bytes, dict[int, Wording]] = defaultdict(dict)
    for rank, line in enumerate(lines_of("statements.txt")):
        wording = Wording(*line.split(" ", 1))
        for word in "|".join(KEY_WORDS.findall(line)).split("|"):
            index[word.encode()][rank] = wording
    return dict(index)


def wordings_for(sentence: str) -> dict[int, Wording]:
    index = wordings_by_key_word()
    words = sentence.encode("ascii", "replace").lower().translate(WORDS_APART).split()
    return {rank: each for word in index.keys() & words for rank, each in index[word].items()}


def touches_on_daily_life(sentence: str) -> bool:
    """Whether it has any of the wordings, even denied, past or of someone else."""
    return any(phrases(SPACES.sub(" ", sentence.translate(PLAIN).lower()), wordings_for(sentence)))


def statements_in(sentence: str, offset: int = 0) -> list[Sign]:
    if not (wordings := wordings_for(sentence)):
        return []
    plain = (sentence if sentence.isascii() and sentence.isprintable() else sentence.translate(PLAIN)).lower()
    words = SPACES.sub(" ", plain) if "  " in plain else plain
    return [
        Sign(meant, offset + place_in(plain, start), offset + place_in(plain, end - 1) + 1)
        for code, start, end in phrases(words, wordings)
        if (meant := meaning_of(code, words, start, end))
    ]


def phrases(words: str, wordings: dict[int, Wording]) -> Iterator[tuple[str, int, int]]:
    taken: list[tuple[int, int]] = []
    for rank in sorted(wordings):
        for found in wordings[rank].pattern.finditer(words):
            if not any(start < found.end() and found.start() < end for start, end in taken):
                taken.append(found.span())
                yield wordings[rank].code, *found.span()


def place_in(spaced: str, position: int) -> int:
    """Where a character stood before runs of spaces were closed up."""
    for run in SPACES.finditer(spaced):
        if run.start() >= position:
            break
        position += len(run[0]) - 1
    return position


def meaning_of(code: str, words: str, start: int, end: int) -> str | None:
    """The code if it holds for the patient now, its opposite if it is denied and has one, or else None."""
    before = CLAUSE_BREAK.split(words[max(0, start - CLAUSE_REACH) : start])[-1]
    after = CLAUSE_BREAK.split(words[end : end + CLAUSE_REACH])[0]
    clause = before + words[start:end] + after
    # A plan to admit is today's judgement, but a plan to work is not work.
    if cue("future" if code.startswith("care.") else "supposing").search(before) or is_of_relative(before):
        return None
    if cue("past").search(clause) and not cue("now").search(clause):
        return None
    if is_denied(before, after):
        return WEIGHTS[code].if_denied
    return code


def is_denied(before: str, after: str) -> bool:
    # A comma or "and" ends a denial, unless it is one of a list: "denies debt, eviction or homelessness".
    is_listed = before.endswith((" or ", " nor ")) or after.startswith((" or ", ", or "))
    near = before[-NEGATION_REACH:] if is_listed else re.split(r",| and ", before[-NEGATION_REACH:])[-1]
    return bool(cue("negation").search(near) or cue("denied_after").match(after.lstrip(" :?-")))


def is_of_relative(before: str) -> bool:
    """Whether someone else is the subject. "Her mother says she" and "lives with her mother and" are not."""
    for relative in reversed(list(cue("relative").finditer(before))):
        rest = before[relative.end() :]
        if cue("reporting").search(rest):
            return False
        if cue("who").search(rest):
            return True
        if not cue("patient").search(rest) and not cue("accompanying").search(before[: relative.start()]):
            return True
    return False
