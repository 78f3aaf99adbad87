"""From a sentence and its heading to the model's input. Training and serving share this."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING

from ml_engine.reader.spelling import Speller

if TYPE_CHECKING:
    from tokenizers import Tokenizer

WORD = re.compile(r"[^\W\d_]{1,60}|\d{1,20}|\S|\n(?!\s{0,3}\n)")
# The vocabulary lacks these. A line break is kept because it may or may not end a statement.
STAND_INS = {
    "\n": "¶",
    **dict.fromkeys("☐□", "[ ]"),
    **dict.fromkeys("☑☒✓✔■", "[x]"),
    **dict.fromkeys("‘’", "'"),  # noqa: RUF001
    **dict.fromkeys("“”", '"'),
    "℅": "c/o",
}

HEADING_TOKENS = 8
WINDOW_TOKENS = 96
# A later window of a long sentence repeats its opening, where a denial of the whole list would be,
# and sees a little to either side of the tokens that it scores.
OPENING_TOKENS, TOKENS_BEFORE, TOKENS_AFTER = 10, 20, 8


@dataclass(frozen=True, slots=True)
class Window:
    ids: list[int]
    heading_length: int
    scored: slice  # Over a sentence's windows, these cover each of its tokens once, in order.


@dataclass(frozen=True, slots=True)
class Tokens:
    heading: tuple[int, ...]
    body: list[int]

    def windows(self) -> Iterator[Window]:
        done = 0
        while done < len(self.body):
            before = self.body[:OPENING_TOKENS] + self.body[done - TOKENS_BEFORE : done] if done else []
            first = len(self.heading) + len(before)
            ahead = self.body[done : done + WINDOW_TOKENS - first]
            count = len(ahead) if done + len(ahead) == len(self.body) else len(ahead) - TOKENS_AFTER
            yield Window([*self.heading, *before, *ahead], len(self.heading), slice(first, first + count))
            done += count


class WordPieces:
    """Tokenises word by word, since notes repeat their words and a look-up is far cheaper."""

    def __init__(self, tokenizer: "Tokenizer", speller: Speller) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self.tokenizer = tokenizer
        self.speller = speller
        self.opener = tokenizer.encode("[CLS]", add_special_tokens=False).ids
        self.of_word = lru_cache(maxsize=100_000)(self.split_word)
        self.of_heading = lru_cache(maxsize=2_000)(self.split_heading)

    def encode(self, heading: str, text: str) -> Tokens:
        return Tokens(self.of_heading(heading), self.of_text(text))

    def word_bounds(self, text: str) -> list[tuple[int, int]]:
        """For each token of the text, the offsets of the word that it is part of."""
        return [word.span() for word in WORD.finditer(text.rstrip(".")) for _ in self.of_word(word[0])]

    def of_text(self, text: str) -> list[int]:
        """A closing full stop says nothing, and would be one token in twenty."""
        return list(chain.from_iterable(map(self.of_word, WORD.findall(text.rstrip(".")))))

    def split_word(self, word: str) -> list[int]:
        word = STAND_INS.get(word) or word.lower()
        if (whole := self.tokenizer.token_to_id(word)) is not None:
            return [whole]
        return self.tokenizer.encode(self.speller.mend(word), add_special_tokens=False).ids

    def split_heading(self, heading: str) -> tuple[int, ...]:
        return (*self.opener, *self.of_text(heading)[:HEADING_TOKENS])
