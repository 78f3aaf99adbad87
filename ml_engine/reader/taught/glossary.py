"""A site's own terms, each replaced by a wording that the networks know.

They then read its denials, relatives and tenses as they would for that wording.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ml_engine.reader.tokens import WORD

Term = tuple[str, ...]


@lru_cache(maxsize=100_000)
def digest_of(*term: str) -> str:
    return hashlib.blake2b(" ".join(term).encode(errors="replace"), digest_size=8).hexdigest()


def spellings(words: Sequence[str]) -> tuple[Term, Term]:
    """In lower case, and with only all-capital words kept so, which tells "WET" from "wet"."""
    return tuple(map(str.lower, words)), tuple(word if word.isupper() else word.lower() for word in words)


class Swap(NamedTuple):
    start: int
    end: int
    wording: str


@dataclass(frozen=True, slots=True)
class Reworded:
    original: str
    swaps: Sequence[Swap]

    @property
    def text(self) -> str:
        text = self.original
        for start, end, wording in reversed(self.swaps):
            text = f"{text[:start]} {wording} {text[end:]}"
        return text

    def places(self) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
        """Each swap's span in the original, and in the new text with the spaces that pad it."""
        shift = 0
        for start, end, wording in self.swaps:
            yield (start, end), (start + shift, start + shift + len(wording) + 2)
            shift += len(wording) + 2 - (end - start)

    def span_before(self, start: int, end: int) -> tuple[int, int]:
        return moved(start, end, [(new, old) for old, new in self.places()])

    def span_after(self, start: int, end: int) -> tuple[int, int]:
        return moved(start, end, list(self.places()))


def moved(start: int, end: int, places: list[tuple[tuple[int, int], tuple[int, int]]]) -> tuple[int, int]:
    """A span that touches a swap takes in the whole of it."""
    new_start, new_end = start, end
    for (first, last), (new_first, new_last) in places:
        if start >= first:
            new_start = new_first if start < last else start + new_last - last
        if end > first:
            new_end = new_last + max(end - last, 0)
    return new_start, new_end


@dataclass(frozen=True, slots=True)
class Glossary:
    # By the term's digest, so that no note text is kept. The first words of a longer term give "".
    wordings: Mapping[str, str]

    def with_term(self, term: Term, wording: str) -> "Glossary":
        beginnings = {digest_of(*term[:length]): "" for length in range(1, len(term))}
        return Glossary({**beginnings, **self.wordings, digest_of(*term): wording})

    def reword(self, text: str) -> Reworded:
        swaps: list[Swap] = []
        words = WORD.findall(text) if self.wordings else []
        if any(
            digest_of(word.lower()) in self.wordings or digest_of(word) in self.wordings for word in words
        ):
            found = [word for word in WORD.finditer(text) if word[0] != "\n"]
            forms = spellings([word[0] for word in found])
            for first, word in enumerate(found):
                length, wording = max(self.longest_at(form, first) for form in forms)
                if wording and (not swaps or swaps[-1].end <= word.start()):
                    swaps.append(Swap(word.start(), found[first + length - 1].end(), wording))
        return Reworded(text, swaps)

    def longest_at(self, words: Term, first: int) -> tuple[int, str]:
        longest = 0, ""
        for last in range(first, len(words)):
            if (wording := self.wordings.get(digest_of(*words[first : last + 1]))) is None:
                break
            if wording:
                longest = last + 1 - first, wording
        return longest
