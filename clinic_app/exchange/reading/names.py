"""Parting a full name, for tables that give it in one column."""

import re

from clinic_app.exchange.reading.cells import WORDS

TITLES, PARTICLES, SUFFIXES = (set(WORDS["names"][each]) for each in ("titles", "particles", "suffixes"))


def parts_of(full_name: str) -> dict[str, str]:
    """Reads “Okafor, Zoë”, “Okafor^Zoë”, “OKAFOR Zoë” and “Zoë Okafor”."""
    before, *after = (part.split() for part in re.split("[,^]", full_name))
    given = [word for part in after for word in part]
    if all(is_among(SUFFIXES, word) for word in given):
        given, family = parted(untitled(before + given))
    else:
        given, family = untitled(given), before
    return {"given_name": " ".join(given), "family_name": " ".join(family)}


def is_among(words: set[str], word: str) -> bool:
    return word.lower().rstrip(".") in words


def untitled(words: list[str]) -> list[str]:
    return words[1:] if len(words) > 1 and is_among(TITLES, words[0]) else words


def parted(words: list[str]) -> tuple[list[str], list[str]]:
    capitals = [w for w in words if w.isupper() and len(w) > 2 and "." not in w and not is_among(SUFFIXES, w)]
    if capitals and not "".join(words).isupper():
        return [word for word in words if word not in capitals], capitals
    start = len(words) - 1
    while start > 1 and (is_among(SUFFIXES, words[start]) or is_among(PARTICLES, words[start - 1])):
        start -= 1
    return words[:start], words[start:]
